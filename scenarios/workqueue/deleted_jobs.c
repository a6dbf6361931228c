/*
 * Volcano's DeletedJobs queue. A deleted job leaves the cache only once its tasks have gone, and
 * is retried until then. One operation is one deletion.
 *
 * Bound: the 8 stuck jobs, and those of the last 100 ms whose tasks linger. It holds while retries
 * (about 15 a second) stay below the bucket's rate.
 */
#include "support/uid.h"
#include "support/units.h"
#include "workqueue/volcano.h"

#include <plimsoll/clock.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LINGER_NS (50 * MILLISECOND_NS)

struct job {
    uint64_t uid;
    int64_t tasks_gone_ns; /* when its last task ends */
};

struct cache {
    struct volcano volcano;
    void *jobs; /* a tree of struct job */
};

static int64_t end_of_tasks(struct volcano *volcano, uint64_t uid)
{
    if (uid < VOLCANO_STUCK)
        return INT64_MAX;
    if (!plim_run_chance(volcano->run, volcano->failure_share))
        return 0;
    return plim_clock_now_ns(plim_run_clock(volcano->run)) + 1 +
           (int64_t)plim_run_random(volcano->run, LONGEST_LINGER_NS);
}

static int store_job(struct cache *cache, uint64_t uid)
{
    struct job *job = malloc(sizeof *job);
    if (job == NULL)
        return -ENOMEM;

    *job = (struct job){.uid = uid, .tasks_gone_ns = end_of_tasks(&cache->volcano, uid)};
    struct job *const *stored = tsearch(job, &cache->jobs, uid_compare_structs);
    if (stored == NULL || *stored != job)
        free(job);
    return stored == NULL ? -ENOMEM : 0;
}

/* Returns whether the job is now out of the cache. */
static bool drop_job_if_terminated(struct cache *cache, uint64_t uid)
{
    int64_t now_ns = plim_clock_now_ns(plim_run_clock(cache->volcano.run));
    struct job *job = uid_find_struct(&cache->jobs, uid);
    bool terminated = job == NULL || job->tasks_gone_ns <= now_ns;
    if (job != NULL && terminated) {
        tdelete(job, &cache->jobs, uid_compare_structs);
        free(job);
    }
    return terminated;
}

static int delete_job(struct volcano *volcano, uint64_t uid)
{
    union volcano_key key;
    int rc = volcano_make_key(volcano, uid, &key);
    if (rc < 0)
        return rc;
    if (volcano->faults.ratelimit_first_add)
        return plim_workqueue_add_rate_limited(volcano->queue, &key, sizeof key, NULL);
    return plim_workqueue_add(volcano->queue, &key, sizeof key);
}

static int process_cleanup_job(void *context, bool wait)
{
    struct cache *cache = context;
    struct volcano *volcano = &cache->volcano;
    union volcano_key key;
    const char *bytes = NULL;
    size_t len = 0;
    int rc = (wait ? plim_workqueue_get : plim_workqueue_try_get)(volcano->queue, &bytes, &len);
    if (rc < 0)
        return rc;
    memcpy(&key, bytes, sizeof key);

    bool dropped = drop_job_if_terminated(cache, volcano_uid_of(volcano, key));
    if (!dropped)
        rc = plim_workqueue_add_rate_limited(volcano->queue, &key, sizeof key, NULL);
    volcano_finish(volcano, key, dropped);
    return rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct cache *cache = state;
    uint64_t uid = volcano_next_uid(&cache->volcano, op);
    (void)run;
    int rc = store_job(cache, uid);
    if (rc == 0)
        rc = delete_job(&cache->volcano, uid);
    if (rc == 0)
        rc = plim_workers_advance(cache->volcano.workers, cache->volcano.interval_ns);
    return rc;
}

static void teardown(struct plim_run *run, void *state)
{
    struct cache *cache = state;
    (void)run;
    volcano_fini(&cache->volcano);
    tdestroy(cache->jobs, free);
    free(cache);
}

static int setup(struct plim_run *run, void **state)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (cache == NULL)
        return -ENOMEM;
    int rc = volcano_init(&cache->volcano, run, "DeletedJobs", process_cleanup_job, false);
    if (rc < 0)
        teardown(run, cache);
    else
        *state = cache;
    return rc;
}

static const struct plim_param params[] = {
    {"rate", 200, 0.001, 1e6, "jobs deleted, a second"},
    {"failure-share", 0.02, 0, 1, "the share of jobs that still have tasks when they are deleted"},
    {"bucket-rate", 100, 0.001, 1e9, "rate-limited adds that the bucket lets through, a second"},
    {"bucket-burst", 1000, 1, 1e9, "how many it lets through at once"},
    {0},
};

PLIM_SCENARIO("workqueue/deleted-jobs", .setup = setup, .step = step, .drain = volcano_rest,
              .teardown = teardown,
              .summary = "Volcano's DeletedJobs: drop jobs once their tasks have gone",
              .ops = 100000, .params = params, .faults = volcano_faults);
