/*
 * Volcano's errTasks queue. A task whose bind failed is queued, and a worker reads its pod again
 * and refreshes the cache. One operation is one such task.
 *
 * Bound: the 256 newest tasks, the 8 stuck ones, and the few retries that are waiting. It holds
 * while retries (about 22 a second) stay below the bucket's rate.
 */
#include "workqueue/volcano.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECENT_TASKS = 256
};

struct task {
    uint64_t uid;
    uint64_t refreshes;
    char spec[1008];
};

struct cache {
    struct volcano volcano;
    struct task *tasks[VOLCANO_STUCK + RECENT_TASKS]; /* guarded by volcano.lock */
};

static struct task **slot_of(struct cache *cache, uint64_t uid)
{
    return &cache->tasks[uid < VOLCANO_STUCK ? uid : VOLCANO_STUCK + uid % RECENT_TASKS];
}

/* The new task takes the place of one that has finished. */
static int store_task(struct cache *cache, uint64_t uid)
{
    struct task *task = malloc(sizeof *task);
    if (task == NULL)
        return -ENOMEM;
    task->uid = uid;
    task->refreshes = 0;

    pthread_mutex_lock(&cache->volcano.lock);
    free(*slot_of(cache, uid));
    *slot_of(cache, uid) = task;
    pthread_mutex_unlock(&cache->volcano.lock);
    return 0;
}

/* Returns whether the pod could be read. A task that has gone meanwhile needs nothing more. */
static bool sync_task(struct cache *cache, uint64_t uid)
{
    struct volcano *volcano = &cache->volcano;
    pthread_mutex_lock(&volcano->lock);
    bool read = uid >= VOLCANO_STUCK && !plim_run_chance(volcano->run, volcano->failure_share);
    struct task *task = *slot_of(cache, uid);
    if (read && task->uid == uid)
        task->refreshes++;
    pthread_mutex_unlock(&volcano->lock);
    return read;
}

static int resync_task(struct volcano *volcano, uint64_t uid)
{
    union volcano_key key;
    int rc = volcano_make_key(volcano, uid, &key);
    if (rc < 0)
        return rc;
    if (volcano->faults.ratelimit_first_add)
        return plim_workqueue_add_rate_limited(volcano->queue, &key, sizeof key, NULL);
    return plim_workqueue_add(volcano->queue, &key, sizeof key);
}

static int process_resync_task(void *context, bool wait)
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

    bool synced = sync_task(cache, volcano_uid_of(volcano, key));
    if (!synced)
        rc = plim_workqueue_add_rate_limited(volcano->queue, &key, sizeof key, NULL);
    volcano_finish(volcano, key, synced);
    return rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct cache *cache = state;
    uint64_t uid = volcano_next_uid(&cache->volcano, op);
    (void)run;
    int rc = store_task(cache, uid);
    if (rc == 0)
        rc = resync_task(&cache->volcano, uid);
    if (rc == 0)
        rc = plim_workers_advance(cache->volcano.workers, cache->volcano.interval_ns);
    return rc;
}

static void teardown(struct plim_run *run, void *state)
{
    struct cache *cache = state;
    (void)run;
    volcano_fini(&cache->volcano);
    for (size_t i = 0; i < VOLCANO_STUCK + RECENT_TASKS; i++)
        free(cache->tasks[i]);
    free(cache);
}

static int start(struct plim_run *run, bool threaded, void **state)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (cache == NULL)
        return -ENOMEM;
    int rc = volcano_init(&cache->volcano, run, "errTasks", process_resync_task, threaded);
    /* They are reported so seldom that the last could else arrive after warm-up, as a step. */
    for (uint64_t uid = 0; rc == 0 && uid < VOLCANO_STUCK; uid++)
        rc = store_task(cache, uid);
    if (rc < 0)
        teardown(run, cache);
    else
        *state = cache;
    return rc;
}

static int setup(struct plim_run *run, void **state)
{
    return start(run, false, state);
}

static int setup_threaded(struct plim_run *run, void **state)
{
    return start(run, true, state);
}

static const struct plim_param params[] = {
    {"rate", 1000, 0.001, 1e6, "tasks to resync, a second"},
    {"failure-share", 0.02, 0, 1, "the share of syncs that fail"},
    {"bucket-rate", 100, 0.001, 1e9, "rate-limited adds that the bucket lets through, a second"},
    {"bucket-burst", 1000, 1, 1e9, "how many it lets through at once"},
    {0},
};

PLIM_SCENARIO("workqueue/resync", .setup = setup, .step = step, .drain = volcano_rest,
              .teardown = teardown, .summary = "Volcano's errTasks: resync tasks, retry failures",
              .ops = 100000, .params = params, .faults = volcano_faults);

PLIM_SCENARIO("workqueue/resync-threaded", .setup = setup_threaded, .step = step,
              .settle = volcano_rest, .drain = volcano_rest, .teardown = teardown,
              .summary = "Volcano's errTasks, with four worker threads", .ops = 60000,
              .params = params, .faults = volcano_faults);
