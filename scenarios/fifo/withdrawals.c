/*
 * Pods that are withdrawn before any scheduler has room for them, so that nothing is ever popped.
 * No key comes back, and so even Gödel's own compaction is enough. For 10 seconds the deletions
 * are held up, and then they all arrive at once. One operation is one pod.
 *
 * Bound: 10,000 pods during the outage, and otherwise 8 pods and 16 dangling slots.
 */
#include "fifo/pod.h"
#include "support/outage.h"
#include "support/units.h"

enum {
    WAITING_PODS = 8,
    DANGLING_THRESHOLD = 16
};

static void withdraw_oldest(struct plim_fifo *fifo, uint64_t next_uid)
{
    struct plim_fifo_stats stats;
    plim_fifo_read_stats(fifo, &stats, sizeof stats);
    for (uint64_t uid = next_uid - stats.items; uid + WAITING_PODS <= next_uid; uid++)
        plim_fifo_delete(fifo, &uid, sizeof uid);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    plim_run_advance(run, MILLISECOND_NS);
    if (!in_outage(op))
        withdraw_oldest(state, op);
    return pod_enqueue(state, op);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_fifo_options options = pod_fifo_options(run, "pending");
    options.dangling_threshold = DANGLING_THRESHOLD;
    options.compaction =
        plim_run_fault(run, "no-compaction") ? PLIM_FIFO_COMPACT_NEVER : PLIM_FIFO_COMPACT_UPSTREAM;
    return pod_fifo_setup(&options, state);
}

static const struct plim_fault faults[] = {
    {"no-compaction", "dangling slots are left for pop, which does not come"},
    {0},
};

PLIM_SCENARIO("fifo/withdrawals", .setup = setup, .step = step, .drain = pod_fifo_drain,
              .teardown = pod_fifo_teardown, .summary = "new pods are deleted while they wait",
              .ops = 200000, .faults = faults);

/* Without the outage, and with the default compaction: 8 pods and 100 dangling slots. */
static int step_steadily(struct plim_run *run, void *state, uint64_t op)
{
    plim_run_advance(run, MILLISECOND_NS);
    withdraw_oldest(state, op);
    return pod_enqueue(state, op);
}

static int setup_with_defaults(struct plim_run *run, void **state)
{
    const struct plim_fifo_options options = pod_fifo_options(run, "pending");
    return pod_fifo_setup(&options, state);
}

PLIM_SCENARIO("fifo/defaults", .setup = setup_with_defaults, .step = step_steadily,
              .drain = pod_fifo_drain, .teardown = pod_fifo_teardown,
              .summary = "new pods are deleted while they wait, with the default compaction",
              .ops = 400000);
