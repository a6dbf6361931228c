/*
 * A cluster cache behind a busy API server. Objects and namespaces come and go, the watch on one
 * flaky kind keeps breaking, the others time out, and every 100 s the cache is invalidated and
 * synced in full. One operation replaces one object, and reads the cache once.
 *
 * Bound: the server's 128 objects, their namespaces, and a handler and two timers for each watch.
 */
#include "cache/watch.h"
#include "support/crew.h"
#include "support/keys.h"
#include "support/units.h"

#include <plimsoll/plimsoll.h>

#include <stdlib.h>

#define INTERVAL_NS (50 * MILLISECOND_NS)

enum {
    FLAKY_KIND = KINDS - 1
};

/* In operations, of which there are 20 a second. */
enum {
    BREAK_PERIOD = 200,
    SYNC_PERIOD = 2000,
    COLLISION_AT = 1000,
    INVALIDATION_AT = 1900
};

struct controller {
    struct source source;
    struct cache cache;
    struct watch_options watch_options;
    struct watch watches[KINDS];
    struct plim_workers *workers;
    bool threaded;
};

static int run_next_watch(void *context, bool wait)
{
    struct controller *controller = context;
    unsigned kind = 0;
    int rc = take_key(controller->watch_options.queue, wait, &kind, sizeof kind);
    if (rc < 0)
        return rc;
    rc = watch_run(&controller->watches[kind]);
    plim_workqueue_done(controller->watch_options.queue, &kind, sizeof kind);
    return rc;
}

static int sync_cache(struct cache *cache)
{
    cache_lock_tables(cache);
    int rc = cache_sync_locked(cache);
    cache_unlock_tables(cache);
    return rc;
}

/*
 * The worst moment for a full sync: every permit is held by a watch that is listing, and will want
 * its table's lock next. Barriers in the source make it happen every time.
 */
static int sync_while_watches_list(struct controller *controller)
{
    unsigned permits = controller->cache.options.permits;
    int rc = plim_workers_rest(controller->workers);
    if (rc < 0)
        return rc;
    source_hold_lists(&controller->source);
    for (unsigned kind = 0; kind < permits && rc == 0; kind++)
        rc = watch_restart(&controller->watches[kind]);
    if (rc < 0)
        return rc;

    source_await_lists(&controller->source);
    cache_lock_tables(&controller->cache);
    source_release_lists(&controller->source);
    rc = cache_sync_locked(&controller->cache);
    cache_unlock_tables(&controller->cache);
    return rc;
}

static int upset_cache(struct controller *controller, uint64_t op)
{
    switch (op % SYNC_PERIOD) {
    case 0:
        return sync_cache(&controller->cache);
    case COLLISION_AT:
        return controller->threaded ? sync_while_watches_list(controller) : 0;
    case INVALIDATION_AT:
        controller->cache.synced = false;
        return 0;
    default:
        return op % BREAK_PERIOD == 1 ? watch_break(&controller->watches[FLAKY_KIND]) : 0;
    }
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct controller *controller = state;
    int rc = upset_cache(controller, op);
    if (rc < 0)
        return rc;

    unsigned kind = (unsigned)plim_run_random(run, KINDS);
    uint64_t namespace = source_replace_oldest(&controller->source, kind);
    rc = watch_wake(&controller->watches[kind]);
    (void)cache_count_in_namespace(&controller->cache, namespace);
    return rc < 0 ? rc : plim_workers_advance(controller->workers, INTERVAL_NS);
}

static int rest(struct plim_run *run, void *state)
{
    struct controller *controller = state;
    (void)run;
    return plim_workers_rest(controller->workers);
}

static void teardown(struct plim_run *run, void *state)
{
    struct controller *controller = state;
    (void)run;
    plim_workers_destroy(controller->workers);
    for (unsigned kind = 0; kind < KINDS; kind++)
        watch_fini(&controller->watches[kind]);
    plim_workqueue_destroy(controller->watch_options.queue);
    cache_fini(&controller->cache);
    source_fini(&controller->source);
    free(controller);
}

static int create_cache(struct controller *controller, struct plim_run *run, bool threaded)
{
    struct cache_options options = {
        .narrow_locks = plim_run_param(run, "narrow-locks") != 0,
        .permits = (uint32_t)plim_run_param(run, "permits"),
        .faults.lock_order = threaded && plim_run_fault(run, "lock-order"),
        .faults.stale_index = plim_run_fault(run, "stale-index"),
        .faults.empty_buckets = plim_run_fault(run, "empty-buckets"),
    };
    source_init(&controller->source, options.permits);
    return cache_init(&controller->cache, &controller->source, &options);
}

static int create_watches(struct controller *controller, struct plim_run *run)
{
    struct watch_options *options = &controller->watch_options;
    *options = (struct watch_options){
        .cache = &controller->cache,
        .clock = plim_run_clock(run),
        .timeout_ns = seconds_to_ns(plim_run_param(run, "watch-timeout")),
        .retry_ns = seconds_to_ns(plim_run_param(run, "watch-retry")),
        .faults.handler_per_retry = plim_run_fault(run, "handler-per-retry"),
        .faults.timer_per_retry = plim_run_fault(run, "timer-per-retry"),
    };
    struct plim_workqueue_options queue = {.name = "watches", .clock = options->clock};
    int rc = plim_workqueue_create(&queue, sizeof queue, &options->queue);
    for (unsigned kind = 0; kind < KINDS && rc == 0; kind++)
        rc = watch_init(&controller->watches[kind], options, kind);
    return rc;
}

static int start(struct plim_run *run, bool threaded, void **state)
{
    struct controller *controller = calloc(1, sizeof *controller);
    if (controller == NULL)
        return -ENOMEM;
    controller->threaded = threaded;
    int rc = create_cache(controller, run, threaded);
    if (rc == 0)
        rc = create_watches(controller, run);
    struct plim_workers_options plan = {
        .workqueue = controller->watch_options.queue,
        .work = run_next_watch,
        .context = controller,
    };
    if (rc == 0)
        rc = crew_start(run, plan, threaded, &controller->workers);
    if (rc < 0)
        teardown(run, controller);
    else
        *state = controller;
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

_Static_assert((int)CREW_THREADS >= (int)KINDS, "every watch must be able to list at once");

static const struct plim_param params[] = {
    {"narrow-locks", 0, 0, 1, "0 for one lock over everything, 1 for a lock for each table"},
    {"permits", 2, 1, KINDS, "how many lists may run at once"},
    {"watch-timeout", 600, 1, 86400, "seconds after which a watch is dropped"},
    {"watch-retry", 1, 0, 3600, "seconds between a watch's attempts"},
    {0},
};

/* The first needs threads, so the scenario without them starts at the second. */
static const struct plim_fault faults[] = {
    {"lock-order", "a watch keeps its permit while it waits for the lock that a sync holds"},
    {"stale-index", "a full sync replaces the resources, but not the namespace index"},
    {"empty-buckets", "a namespace stays in the index when its last object has gone"},
    {"handler-per-retry", "each attempt of a watch subscribes a handler, and none unsubscribes"},
    {"timer-per-retry", "each attempt of a watch starts a keepalive, and none stops it"},
    {0},
};

PLIM_SCENARIO("cache/churn", .setup = setup, .step = step, .drain = rest, .teardown = teardown,
              .summary = "gitops-engine's cluster cache: watches, retries and full syncs",
              .ops = 100000, .params = params, .faults = &faults[1]);

PLIM_SCENARIO("cache/churn-threaded", .setup = setup_threaded, .step = step, .settle = rest,
              .drain = rest, .teardown = teardown,
              .summary = "the cluster cache, with a thread for each watch", .ops = 60000,
              .params = params, .faults = faults);
