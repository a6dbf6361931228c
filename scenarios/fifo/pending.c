/*
 * Gödel's pending queue while no scheduler has room: 16 pods wait, and keep being updated. An
 * update that changes what a pod asks for is a delete and then an add, as in Gödel's own handler.
 * One operation is one update.
 *
 * Bound: 16 pods, and 16 dangling slots.
 */
#include "fifo/pod.h"
#include "support/units.h"

enum {
    PODS = 16,
    DANGLING_THRESHOLD = 16
};
#define REQUEUED_SHARE 0.01

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct plim_fifo *fifo = state;
    uint64_t uid = op % PODS;
    plim_run_advance(run, MILLISECOND_NS);
    if (plim_run_chance(run, REQUEUED_SHARE))
        plim_fifo_delete(fifo, &uid, sizeof uid);
    return pod_enqueue(fifo, uid);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_fifo_options options = pod_fifo_options(run, "pending");
    options.dangling_threshold = DANGLING_THRESHOLD;
    if (plim_run_fault(run, "upstream-compaction"))
        options.compaction = PLIM_FIFO_COMPACT_UPSTREAM;
    if (plim_run_fault(run, "no-compaction"))
        options.compaction = PLIM_FIFO_COMPACT_NEVER;
    return pod_fifo_setup(&options, state);
}

static const struct plim_fault faults[] = {
    {"upstream-compaction", "Gödel's compaction, which keeps every slot of a key that is present"},
    {"no-compaction", "dangling slots are left for pop, which does not come"},
    {0},
};

PLIM_SCENARIO("fifo/pending", .setup = setup, .step = step, .drain = pod_fifo_drain,
              .teardown = pod_fifo_teardown,
              .summary = "waiting pods are updated, some by a delete and an add", .ops = 100000,
              .faults = faults);
