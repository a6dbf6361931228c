/*
 * A controller that counts its work by priority, where each new object outranks the last few
 * (controller-runtime#3396). A metric series is never dropped. One operation is one key.
 *
 * Bound: 25 series, and one more that all other priorities share.
 */
#include "support/keys.h"
#include "support/uid.h"
#include "support/units.h"

#include <plimsoll/plimsoll.h>

#include <stdlib.h>

enum {
    MOST_SERIES = 25,
    KEYS_PER_PRIORITY = 4
};
#define OTHER_PRIORITIES UINT64_MAX

struct series {
    uint64_t priority; /* the label's value */
    uint64_t reconciled;
};

struct controller {
    struct plim_workqueue *queue;
    void *registry; /* a tree of struct series */
    int64_t series_count;
    bool series_per_label;
};

static struct series *register_series(struct controller *controller, uint64_t priority)
{
    struct series *series = calloc(1, sizeof *series);
    if (series == NULL)
        return NULL;
    series->priority = priority;
    if (tsearch(series, &controller->registry, uid_compare_structs) == NULL) {
        free(series);
        return NULL;
    }
    controller->series_count++;
    return series;
}

static int count_reconcile(struct controller *controller, uint64_t priority)
{
    struct series *series = uid_find_struct(&controller->registry, priority);
    if (series == NULL && controller->series_count >= MOST_SERIES &&
        !controller->series_per_label) {
        priority = OTHER_PRIORITIES;
        series = uid_find_struct(&controller->registry, priority);
    }
    if (series == NULL)
        series = register_series(controller, priority);
    if (series == NULL)
        return -ENOMEM;
    series->reconciled++;
    return 0;
}

static int reconcile_one(struct controller *controller)
{
    uint64_t object = 0;
    int rc = take_key(controller->queue, false, &object, sizeof object);
    if (rc < 0)
        return rc;
    rc = count_reconcile(controller, object / KEYS_PER_PRIORITY);
    plim_workqueue_done(controller->queue, &object, sizeof object);
    return rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    struct controller *controller = state;
    plim_run_advance(run, MILLISECOND_NS);
    int rc = plim_workqueue_add(controller->queue, &op, sizeof op);
    if (rc == 0)
        rc = reconcile_one(controller);
    plim_run_gauge(run, "metric_series", controller->series_count);
    return rc;
}

static int setup(struct plim_run *run, void **state)
{
    struct controller *controller = calloc(1, sizeof *controller);
    if (controller == NULL)
        return -ENOMEM;
    controller->series_per_label = plim_run_fault(run, "series-per-label");

    struct plim_workqueue_options options = {.name = "objects", .clock = plim_run_clock(run)};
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
    tdestroy(controller->registry, free);
    free(controller);
}

static const struct plim_fault faults[] = {
    {"series-per-label", "every priority ever seen gets a metric series of its own"},
    {0},
};

PLIM_SCENARIO("workqueue/priorities", .setup = setup, .step = step, .teardown = teardown,
              .summary = "a metric labelled by priority, while priorities keep rising",
              .ops = 50000, .faults = faults);
