/*
 * A controller whose API server is down for 10 seconds. Every key of that time fails and waits
 * out its backoffs, and then all is as before. One operation is one key.
 *
 * Bound: 10,000 keys during the outage, and one afterwards, in tables that have shrunk again.
 */
#include "support/keys.h"
#include "support/outage.h"
#include "support/units.h"

#include <plimsoll/limiter.h>

static int reconcile_ready(struct plim_workqueue *queue, bool server_up)
{
    uint64_t key = 0;
    int rc = 0;
    while (rc == 0 && (rc = take_key(queue, false, &key, sizeof key)) == 0) {
        if (server_up)
            plim_workqueue_forget(queue, &key, sizeof key);
        else
            rc = plim_workqueue_add_rate_limited(queue, &key, sizeof key, NULL);
        plim_workqueue_done(queue, &key, sizeof key);
    }
    return rc == -EAGAIN ? 0 : rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    plim_run_advance(run, MILLISECOND_NS);
    int rc = plim_workqueue_add(state, &op, sizeof op);
    return rc < 0 ? rc : reconcile_ready(state, !in_outage(op));
}

static int drain(struct plim_run *run, void *state)
{
    (void)run;
    return reconcile_ready(state, true);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_workqueue_options options = {
        .name = "objects",
        .clock = plim_run_clock(run),
        .keep_peak_capacity = plim_run_fault(run, "keep-peak-capacity"),
    };
    struct plim_workqueue *queue = NULL;
    int rc = plim_limiter_create_exponential(2 * SECOND_NS, 4 * SECOND_NS, &options.limiter);
    if (rc == 0)
        rc = plim_workqueue_create(&options, sizeof options, &queue);
    *state = queue;
    return rc;
}

static void teardown(struct plim_run *run, void *state)
{
    (void)run;
    plim_workqueue_destroy(state);
}

PLIM_SCENARIO("workqueue/burst", .setup = setup, .step = step, .drain = drain, .teardown = teardown,
              .summary = "one outage fills the queue, which then recovers", .ops = OUTAGE_RUN_OPS,
              .faults = outage_faults);
