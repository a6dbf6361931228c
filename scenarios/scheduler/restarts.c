/*
 * A scheduler that keeps losing the leader election. After every 100 pods it drops its queue, with
 * pods in every place, and starts again. One operation is one pod.
 *
 * Bound: one queue, and the few pods of one term that are not bound.
 */
#include "scheduler/cluster.h"

enum {
    PODS_PER_TERM = 100
};

/* Leaves one pod in flight, one active, and an event in the log. */
static int be_interrupted(struct scheduler *scheduler)
{
    struct pod pod = {.uid = PODS_PER_TERM};
    const struct plim_pod *in_flight = NULL;
    int rc = scheduler_on_pod_added(scheduler, &pod);
    if (rc == 0)
        rc = plim_schedqueue_try_pop(scheduler->queue, &in_flight);
    if (rc == 0)
        rc = scheduler_on_pod_updated(scheduler, &pod);
    if (rc == 0)
        rc = scheduler_on_pod_added(scheduler, &pod); /* as a relist does: it replaces the last */
    return rc < 0 ? rc : scheduler_on_node_added(scheduler);
}

static int restart(struct plim_run *run, struct scheduler *scheduler)
{
    int rc = be_interrupted(scheduler);
    if (rc < 0)
        return rc;
    scheduler_fini(scheduler);
    return scheduler_init(scheduler, plim_run_clock(run), (struct scheduler_faults){0});
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct cluster *cluster = state;
    int rc = 0;
    if (op % PODS_PER_TERM == 0)
        rc = restart(run, &cluster->scheduler);
    if (rc == 0)
        rc = cluster_deliver_events(cluster, run, op % PODS_PER_TERM);
    return rc < 0 ? rc : plim_workers_advance(cluster->workers, POD_INTERVAL_NS);
}

static int setup(struct plim_run *run, void **state)
{
    return cluster_setup(run, (struct scheduler_faults){0}, false, state);
}

PLIM_SCENARIO("scheduler/restarts", .setup = setup, .step = step, .drain = cluster_rest,
              .teardown = cluster_teardown,
              .summary = "scheduling queues are made, and destroyed with pods in every place",
              .ops = 200000);
