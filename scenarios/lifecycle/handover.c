/*
 * A controller that reloads its configuration every 8 keys. It drains the old queue and starts a
 * new one, but keeps the old until the next reload, for its last metrics. One operation is one key,
 * to be looked at in a day.
 *
 * Bound: two queues, and 8 waiting keys, since a shutdown drops the keys that wait.
 */
#include "support/units.h"

#include <plimsoll/plimsoll.h>
#include <plimsoll/workqueue.h>

#include <errno.h>
#include <stdlib.h>

enum {
    KEYS_PER_RELOAD = 8
};

struct controller {
    struct plim_workqueue *current;
    struct plim_workqueue *previous;
};

static int reload(struct plim_run *run, struct controller *controller)
{
    if (controller->current != NULL)
        plim_workqueue_shut_down_with_drain(controller->current);
    plim_workqueue_destroy(controller->previous);
    *controller = (struct controller){.previous = controller->current};

    struct plim_workqueue_options options = {.name = "checks", .clock = plim_run_clock(run)};
    return plim_workqueue_create(&options, sizeof options, &controller->current);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct controller *controller = state;
    plim_run_advance(run, SECOND_NS);
    int rc = op % KEYS_PER_RELOAD == 0 ? reload(run, controller) : 0;
    return rc < 0 ? rc : plim_workqueue_add_after(controller->current, &op, sizeof op, DAY_NS);
}

static int setup(struct plim_run *run, void **state)
{
    (void)run;
    *state = calloc(1, sizeof(struct controller));
    return *state == NULL ? -ENOMEM : 0;
}

static void teardown(struct plim_run *run, void *state)
{
    struct controller *controller = state;
    (void)run;
    plim_workqueue_destroy(controller->current);
    plim_workqueue_destroy(controller->previous);
    free(controller);
}

PLIM_SCENARIO("lifecycle/handover", .setup = setup, .step = step, .teardown = teardown,
              .summary = "a queue is drained and replaced, and kept for a while", .ops = 100000);
