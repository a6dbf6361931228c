/*
 * A scheduler under a steady stream of pods of every kind: most are bound at once, and the rest
 * back off, wait for a node, a leader or a gate, or are deleted. One operation is one pod.
 *
 * Bound: the 35 unplaceable pods of the last 350 s, and the few that are between attempts.
 */
#include "scheduler/cluster.h"

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct cluster *cluster = state;
    int rc = cluster_deliver_events(cluster, run, op);
    return rc < 0 ? rc : plim_workers_advance(cluster->workers, POD_INTERVAL_NS);
}

static int setup(struct plim_run *run, void **state)
{
    struct scheduler_faults faults = {
        .no_backoff_flush = plim_run_fault(run, "no-backoff-flush"),
        .no_delete = plim_run_fault(run, "no-delete"),
        .gate_for_skip = plim_run_fault(run, "gate-for-skip"),
        .missed_done = plim_run_fault(run, "missed-done"),
        .requeue_deleted = plim_run_fault(run, "requeue-deleted"),
    };
    return cluster_setup(run, faults, false, state);
}

static int setup_threaded(struct plim_run *run, void **state)
{
    struct scheduler_faults faults = {.requeue_deleted = plim_run_fault(run, "requeue-deleted")};
    return cluster_setup(run, faults, true, state);
}

/* The last is a race in real life, and is the one that the scenario with threads has too. */
static const struct plim_fault all_faults[] = {
    {"no-backoff-flush", "nothing moves a pod on when its backoff has ended"},
    {"no-delete", "deleted pods are never taken out of the queue"},
    {"gate-for-skip", "another scheduler's pods are gated, where they should be skipped"},
    {"missed-done", "one popped pod never gets Done, and every later event is kept for it"},
    {"requeue-deleted", "a pod that was deleted during its attempt is put back"},
    {0},
};

PLIM_SCENARIO("scheduler/pods", .setup = setup, .step = step, .drain = cluster_rest,
              .teardown = cluster_teardown,
              .summary = "pods that are bound, back off, are parked, gated, skipped and deleted",
              .ops = 150000, .faults = all_faults);

PLIM_SCENARIO("scheduler/pods-threaded", .setup = setup_threaded, .step = step,
              .settle = cluster_rest, .drain = cluster_rest, .teardown = cluster_teardown,
              .summary = "the same pods, with four scheduling threads", .ops = 120000,
              .faults = &all_faults[4]);
