/*
 * A dispatcher whose schedulers are away for 10 seconds, and then work off what has piled up. One
 * operation is one pod.
 *
 * Bound: 10,000 pods during the outage, and none afterwards, in tables that have shrunk again.
 */
#include "fifo/pod.h"
#include "support/outage.h"
#include "support/units.h"

enum {
    MOST_PER_STEP = 8
};

static int step(struct plim_run *run, void *state, uint64_t op)
{
    plim_run_advance(run, MILLISECOND_NS);
    int rc = pod_enqueue(state, op);
    return rc < 0 || in_outage(op) ? rc : pod_dispatch_many(state, MOST_PER_STEP);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_fifo_options options = pod_fifo_options(run, "ready");
    options.keep_peak_capacity = plim_run_fault(run, "keep-peak-capacity");
    return pod_fifo_setup(&options, state);
}

PLIM_SCENARIO("fifo/burst", .setup = setup, .step = step, .drain = pod_fifo_drain,
              .teardown = pod_fifo_teardown,
              .summary = "one outage fills the FIFO, which then recovers", .ops = OUTAGE_RUN_OPS,
              .faults = outage_faults);
