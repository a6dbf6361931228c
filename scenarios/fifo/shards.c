/*
 * A dispatcher with a FIFO for the present shard, which is replaced every 8 pods. What has not
 * been sent on by then goes with the old FIFO. One operation is one pod.
 *
 * Bound: one FIFO of 6 pods.
 */
#include "fifo/pod.h"
#include "support/units.h"

#include <errno.h>
#include <stdlib.h>

enum {
    PODS_PER_SHARD = 8
};

struct dispatcher {
    struct plim_fifo *shard;
};

static int replace_shard(struct plim_run *run, struct dispatcher *dispatcher)
{
    plim_fifo_destroy(dispatcher->shard);
    dispatcher->shard = NULL;
    struct plim_fifo_options options = pod_fifo_options(run, "shard");
    return plim_fifo_create(&options, sizeof options, &dispatcher->shard);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct dispatcher *dispatcher = state;
    plim_run_advance(run, MILLISECOND_NS);
    int rc = op % PODS_PER_SHARD == 0 ? replace_shard(run, dispatcher) : 0;
    if (rc == 0)
        rc = pod_enqueue(dispatcher->shard, op);
    return rc == 0 && op % 4 == 0 ? pod_dispatch(dispatcher->shard, false) : rc;
}

static int setup(struct plim_run *run, void **state)
{
    (void)run;
    *state = calloc(1, sizeof(struct dispatcher));
    return *state == NULL ? -ENOMEM : 0;
}

static void teardown(struct plim_run *run, void *state)
{
    struct dispatcher *dispatcher = state;
    (void)run;
    plim_fifo_destroy(dispatcher->shard);
    free(dispatcher);
}

PLIM_SCENARIO("fifo/shards", .setup = setup, .step = step, .teardown = teardown,
              .summary = "FIFOs are made, and destroyed with pods in them", .ops = 200000);
