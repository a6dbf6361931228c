/*
 * A controller that starts a call for each key, keeps the key in hand until the answer comes, and
 * guards the call with a timeout. For 10 seconds the server answers nothing. One operation is one
 * call.
 *
 * Bound: 10,000 calls during the outage, and none afterwards, in tables that have shrunk again.
 */
#include "support/keys.h"
#include "support/outage.h"
#include "support/units.h"

#include <plimsoll/clock.h>

#include <stdlib.h>
#include <sys/queue.h>

#define TIMEOUT_NS (10 * SECOND_NS)

struct call {
    uint64_t key;
    struct controller *controller;
    struct plim_timer *timeout;
    LIST_ENTRY(call) link;
};

struct controller {
    struct plim_workqueue *queue;
    LIST_HEAD(, call) calls;
    int64_t slowest_ns;
};

static void observe(void *context, enum plim_workqueue_duration what, int64_t duration_ns)
{
    struct controller *controller = context;
    if (what == PLIM_WORKQUEUE_WORK_DURATION && duration_ns > controller->slowest_ns)
        controller->slowest_ns = duration_ns;
}

static void end_call(struct call *call)
{
    plim_workqueue_done(call->controller->queue, &call->key, sizeof call->key);
    plim_timer_destroy(call->timeout);
    LIST_REMOVE(call, link);
    free(call);
}

static void on_timeout(struct plim_timer *timer, void *call)
{
    (void)timer;
    end_call(call);
}

static int start_call(struct plim_run *run, struct controller *controller, struct call **out)
{
    struct call *call = calloc(1, sizeof *call);
    if (call == NULL)
        return -ENOMEM;
    call->controller = controller;
    int rc = take_key(controller->queue, false, &call->key, sizeof call->key);
    if (rc == 0)
        rc = plim_timer_create(plim_run_clock(run), on_timeout, call, &call->timeout);
    if (rc != 0) {
        free(call);
        return rc;
    }
    plim_timer_arm(call->timeout, TIMEOUT_NS);
    LIST_INSERT_HEAD(&controller->calls, call, link);
    *out = call;
    return 0;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct controller *controller = state;
    struct call *call = NULL;
    plim_run_advance(run, MILLISECOND_NS);
    int rc = plim_workqueue_add(controller->queue, &op, sizeof op);
    if (rc == 0)
        rc = start_call(run, controller, &call);
    if (rc == 0 && !in_outage(op))
        end_call(call);
    return rc;
}

static int setup(struct plim_run *run, void **state)
{
    struct controller *controller = calloc(1, sizeof *controller);
    if (controller == NULL)
        return -ENOMEM;
    struct plim_workqueue_options options = {
        .name = "calls",
        .clock = plim_run_clock(run),
        .keep_peak_capacity = plim_run_fault(run, "keep-peak-capacity"),
        .observe = observe,
        .context = controller,
    };
    int rc = plim_workqueue_create(&options, sizeof options, &controller->queue);
    if (rc < 0)
        free(controller);
    else
        *state = controller;
    return rc;
}

static void teardown(struct plim_run *run, void *state)
{
    struct controller *controller = state;
    struct call *next = NULL;
    (void)run;
    for (struct call *call = LIST_FIRST(&controller->calls); call != NULL; call = next) {
        next = LIST_NEXT(call, link);
        end_call(call);
    }
    plim_workqueue_destroy(controller->queue);
    free(controller);
}

PLIM_SCENARIO("workqueue/calls", .setup = setup, .step = step, .teardown = teardown,
              .summary = "a call and a timeout for each key, through one outage",
              .ops = OUTAGE_RUN_OPS, .faults = outage_faults);
