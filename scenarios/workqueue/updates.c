/*
 * A controller that hears of changes twice as fast as it can reconcile. One operation is one
 * change to one of 64 objects.
 *
 * Bound: a key for each object, since the queue holds a key once however often it is added.
 */
#include "support/keys.h"
#include "support/units.h"

#include <plimsoll/clock.h>
#include <plimsoll/plimsoll.h>

#include <stdlib.h>

enum {
    OBJECTS = 64
};

struct request {
    uint64_t object;
    int64_t seen_ns; /* 0 unless the fault is on */
};

struct controller {
    struct plim_workqueue *queue;
    bool timestamp_in_key;
};

static int on_change(struct controller *controller, uint64_t object, int64_t now_ns)
{
    struct request key = {.object = object};
    if (controller->timestamp_in_key)
        key.seen_ns = now_ns;
    return plim_workqueue_add(controller->queue, &key, sizeof key);
}

static int reconcile_one(struct controller *controller)
{
    struct request key;
    int rc = take_key(controller->queue, false, &key, sizeof key);
    return rc < 0 ? rc : plim_workqueue_done(controller->queue, &key, sizeof key);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct controller *controller = state;
    plim_run_advance(run, MILLISECOND_NS);
    int64_t now_ns = plim_clock_now_ns(plim_run_clock(run));
    int rc = on_change(controller, plim_run_random(run, OBJECTS), now_ns);
    return rc == 0 && op % 2 == 1 ? reconcile_one(controller) : rc;
}

static int drain(struct plim_run *run, void *state)
{
    int rc = 0;
    (void)run;
    while (rc == 0)
        rc = reconcile_one(state);
    return rc == -EAGAIN ? 0 : rc;
}

static int setup(struct plim_run *run, void **state)
{
    struct controller *controller = calloc(1, sizeof *controller);
    if (controller == NULL)
        return -ENOMEM;
    controller->timestamp_in_key = plim_run_fault(run, "timestamp-in-key");

    struct plim_workqueue_options options = {.name = "updates", .clock = plim_run_clock(run)};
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
    (void)run;
    plim_workqueue_destroy(controller->queue);
    free(controller);
}

static const struct plim_fault faults[] = {
    {"timestamp-in-key", "the key holds the time of the change, so no two are alike"},
    {0},
};

PLIM_SCENARIO("workqueue/updates", .setup = setup, .step = step, .drain = drain,
              .teardown = teardown, .summary = "changes to a few objects, merged by their keys",
              .ops = 150000, .faults = faults);
