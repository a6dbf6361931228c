/*
 * A cluster that is full for a while. Each pod of that time is parked, until new nodes arrive and
 * all of them are bound. One operation is one pod.
 *
 * Bound: 10,000 pods during the outage, and one afterwards, in tables that have shrunk again.
 */
#include "scheduler/cluster.h"
#include "support/outage.h"

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct cluster *cluster = state;
    struct pod pod = {.uid = op, .kind = POD_ORDINARY, .rejections = in_outage(op) ? 1 : 0};
    (void)run;
    int rc = scheduler_on_pod_added(&cluster->scheduler, &pod);
    if (rc == 0 && op == OUTAGE_FIRST_OP + OUTAGE_OPS)
        rc = scheduler_on_node_added(&cluster->scheduler);
    return rc < 0 ? rc : plim_workers_advance(cluster->workers, MILLISECOND_NS);
}

static int setup(struct plim_run *run, void **state)
{
    struct scheduler_faults faults = {
        .keep_peak_capacity = plim_run_fault(run, "keep-peak-capacity"),
    };
    return cluster_setup(run, faults, false, state);
}

PLIM_SCENARIO("scheduler/burst", .setup = setup, .step = step, .drain = cluster_rest,
              .teardown = cluster_teardown,
              .summary = "a full cluster parks every pod, until nodes arrive",
              .ops = OUTAGE_RUN_OPS, .faults = outage_faults);
