/*
 * Pods that come and go between two looks of the dispatcher, which therefore finds nothing but
 * their dangling slots. One operation is one pod, and one look.
 *
 * Bound: nothing outlives an operation, since a pop that finds no pod clears the slots.
 */
#include "fifo/pod.h"
#include "support/units.h"

static int step(struct plim_run *run, void *state, uint64_t op)
{
    plim_run_advance(run, MILLISECOND_NS);
    int rc = pod_enqueue(state, op);
    if (rc < 0)
        return rc;
    plim_fifo_delete(state, &op, sizeof op);
    return pod_dispatch_many(state, 1);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_fifo_options options = pod_fifo_options(run, "ready");
    return pod_fifo_setup(&options, state);
}

PLIM_SCENARIO("fifo/flapping", .setup = setup, .step = step, .teardown = pod_fifo_teardown,
              .summary = "pods are deleted before the dispatcher sees them", .ops = 50000);
