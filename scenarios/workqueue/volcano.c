#include "workqueue/volcano.h"

#include "support/units.h"

#include <plimsoll/limiter.h>

#include <errno.h>
#include <stdlib.h>

const struct plim_fault volcano_faults[] = {
    {"ratelimit-first-add", "the first add goes through the rate limiter, as retries do"},
    {"no-forget", "a key that has succeeded is not forgotten"},
    {"no-done", "a key is never marked as done"},
    {"pointer-keys", "the key is a pointer to a clone, so each report starts another retry chain"},
    {0},
};

static int create_limiter(struct plim_run *run, struct plim_limiter **out)
{
    struct plim_limiter *both[2] = {NULL, NULL};
    int rc = plim_limiter_create_exponential(5 * MILLISECOND_NS, 1000 * SECOND_NS, &both[0]);
    if (rc < 0)
        return rc;
    rc = plim_limiter_create_bucket(plim_run_param(run, "bucket-rate"),
                                    (uint64_t)plim_run_param(run, "bucket-burst"), &both[1]);
    if (rc < 0) {
        plim_limiter_destroy(both[0]);
        return rc;
    }
    return plim_limiter_create_max_of(both, 2, out);
}

int volcano_init(struct volcano *volcano, struct plim_run *run, const char *queue_name,
                 plim_work_fn *work, bool threaded)
{
    volcano->run = run;
    volcano->interval_ns = seconds_to_ns(1 / plim_run_param(run, "rate"));
    volcano->failure_share = plim_run_param(run, "failure-share");
    volcano->faults.ratelimit_first_add = plim_run_fault(run, "ratelimit-first-add");
    volcano->faults.no_forget = plim_run_fault(run, "no-forget");
    volcano->faults.no_done = plim_run_fault(run, "no-done");
    volcano->faults.pointer_keys = plim_run_fault(run, "pointer-keys");
    pthread_mutex_init(&volcano->lock, NULL);
    LIST_INIT(&volcano->clones);

    struct plim_workqueue_options options = {.name = queue_name, .clock = plim_run_clock(run)};
    int rc = create_limiter(run, &options.limiter);
    if (rc == 0)
        rc = plim_workqueue_create(&options, sizeof options, &volcano->queue);
    if (rc < 0)
        return rc;
    struct plim_workers_options plan = {
        .workqueue = volcano->queue, .work = work, .context = volcano};
    return crew_start(run, plan, threaded, &volcano->workers);
}

void volcano_fini(struct volcano *volcano)
{
    plim_workers_destroy(volcano->workers);
    plim_workqueue_destroy(volcano->queue);
    struct volcano_clone *next = NULL;
    for (struct volcano_clone *clone = LIST_FIRST(&volcano->clones); clone != NULL; clone = next) {
        next = LIST_NEXT(clone, link);
        free(clone);
    }
    pthread_mutex_destroy(&volcano->lock);
}

uint64_t volcano_next_uid(struct volcano *volcano, uint64_t op)
{
    pthread_mutex_lock(&volcano->lock);
    bool stuck = plim_run_chance(volcano->run, volcano->failure_share / 10);
    pthread_mutex_unlock(&volcano->lock);
    return stuck ? volcano->stuck_reports++ % VOLCANO_STUCK : VOLCANO_STUCK + op;
}

static struct volcano_clone *clone_object(struct volcano *volcano, uint64_t uid)
{
    struct volcano_clone *clone = malloc(sizeof *clone);
    if (clone == NULL)
        return NULL;
    clone->uid = uid;
    pthread_mutex_lock(&volcano->lock);
    LIST_INSERT_HEAD(&volcano->clones, clone, link);
    pthread_mutex_unlock(&volcano->lock);
    return clone;
}

int volcano_make_key(struct volcano *volcano, uint64_t uid, union volcano_key *key)
{
    *key = (union volcano_key){.uid = uid};
    if (!volcano->faults.pointer_keys)
        return 0;
    key->clone = clone_object(volcano, uid);
    return key->clone == NULL ? -ENOMEM : 0;
}

uint64_t volcano_uid_of(const struct volcano *volcano, union volcano_key key)
{
    return volcano->faults.pointer_keys ? key.clone->uid : key.uid;
}

/* Stands in for Go's collector: frees a finished key's clone unless the queue still knows it. */
static void collect_clone(struct volcano *volcano, union volcano_key key)
{
    if (volcano->faults.no_done ||
        plim_workqueue_num_requeues(volcano->queue, &key, sizeof key) > 0)
        return;
    pthread_mutex_lock(&volcano->lock);
    LIST_REMOVE(key.clone, link);
    pthread_mutex_unlock(&volcano->lock);
    free(key.clone);
}

void volcano_finish(struct volcano *volcano, union volcano_key key, bool succeeded)
{
    if (succeeded && !volcano->faults.no_forget)
        plim_workqueue_forget(volcano->queue, &key, sizeof key);
    if (!volcano->faults.no_done)
        plim_workqueue_done(volcano->queue, &key, sizeof key);
    if (succeeded && volcano->faults.pointer_keys)
        collect_clone(volcano, key);
}

int volcano_rest(struct plim_run *run, void *state)
{
    struct volcano *volcano = state;
    (void)run;
    return plim_workers_rest(volcano->workers);
}
