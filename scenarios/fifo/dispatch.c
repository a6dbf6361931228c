/*
 * Gödel's dispatcher: pods arrive, some are changed or withdrawn while they wait, and every 10 ms
 * the rest are sent on to the schedulers. One operation is one new pod.
 *
 * Bound: the 10 pods of one round; with threads, the 64 of one batch.
 */
#include "fifo/pod.h"
#include "support/crew.h"
#include "support/units.h"

#include <errno.h>
#include <stdlib.h>

enum {
    PODS_PER_ROUND = 10,
    FIXED_BATCH = 8
};

struct dispatcher {
    struct plim_fifo *fifo;
    size_t most_per_round;
    struct plim_workers *workers; /* in the threaded scenario */
};

static int receive_pod(struct plim_run *run, struct plim_fifo *fifo, uint64_t uid)
{
    int rc = pod_enqueue(fifo, uid);
    if (rc == 0 && plim_run_chance(run, 0.2))
        rc = pod_enqueue(fifo, uid);
    if (rc == 0 && plim_run_chance(run, 0.1))
        plim_fifo_delete(fifo, &uid, sizeof uid);
    return rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct dispatcher *dispatcher = state;
    plim_run_advance(run, MILLISECOND_NS);
    int rc = receive_pod(run, dispatcher->fifo, op);
    if (rc == 0 && op % PODS_PER_ROUND == 0)
        rc = pod_dispatch_many(dispatcher->fifo, dispatcher->most_per_round);
    return rc;
}

static int drain(struct plim_run *run, void *state)
{
    struct dispatcher *dispatcher = state;
    (void)run;
    return pod_dispatch_many(dispatcher->fifo, SIZE_MAX);
}

static void teardown(struct plim_run *run, void *state)
{
    struct dispatcher *dispatcher = state;
    (void)run;
    plim_workers_destroy(dispatcher->workers);
    plim_fifo_destroy(dispatcher->fifo);
    free(dispatcher);
}

static int create_dispatcher(struct plim_run *run, size_t most_per_round, void **state)
{
    struct dispatcher *dispatcher = calloc(1, sizeof *dispatcher);
    if (dispatcher == NULL)
        return -ENOMEM;
    dispatcher->most_per_round = most_per_round;

    struct plim_fifo_options options = pod_fifo_options(run, "ready");
    int rc = plim_fifo_create(&options, sizeof options, &dispatcher->fifo);
    if (rc < 0)
        free(dispatcher);
    else
        *state = dispatcher;
    return rc;
}

static int setup(struct plim_run *run, void **state)
{
    bool slow = plim_run_fault(run, "slow-consumer");
    return create_dispatcher(run, slow ? FIXED_BATCH : SIZE_MAX, state);
}

static const struct plim_fault faults[] = {
    {"slow-consumer", "each round dispatches 8 pods, where 9 have come to stay"},
    {0},
};

PLIM_SCENARIO("fifo/dispatch", .setup = setup, .step = step, .drain = drain, .teardown = teardown,
              .summary = "Gödel's dispatcher: pods are added, changed, withdrawn and sent on",
              .ops = 200000, .faults = faults);

static int dispatch_one(void *fifo, bool wait)
{
    return pod_dispatch(fifo, wait);
}

static int setup_threaded(struct plim_run *run, void **state)
{
    int rc = create_dispatcher(run, SIZE_MAX, state);
    if (rc < 0)
        return rc;
    struct dispatcher *dispatcher = *state;
    struct plim_fifo *fifo = dispatcher->fifo;
    struct plim_workers_options plan = {.fifo = fifo, .work = dispatch_one, .context = fifo};
    rc = crew_start(run, plan, true, &dispatcher->workers);
    if (rc < 0)
        teardown(run, dispatcher);
    return rc;
}

static int step_threaded(struct plim_run *run, void *state, uint64_t op)
{
    struct dispatcher *dispatcher = state;
    int rc = receive_pod(run, dispatcher->fifo, op);
    return rc < 0 ? rc : plim_workers_advance(dispatcher->workers, MILLISECOND_NS);
}

static int rest(struct plim_run *run, void *state)
{
    struct dispatcher *dispatcher = state;
    (void)run;
    return plim_workers_rest(dispatcher->workers);
}

PLIM_SCENARIO("fifo/dispatch-threaded", .setup = setup_threaded, .step = step_threaded,
              .settle = rest, .drain = rest, .teardown = teardown,
              .summary = "Gödel's dispatcher, with four worker threads", .ops = 40000);
