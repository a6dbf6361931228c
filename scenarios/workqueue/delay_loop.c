/*
 * The loop at the heart of a delaying queue (kubernetes#83895). Whenever it wakes up it sets a
 * timer for the earliest deadline, which here is a certificate's renewal, a year away. One
 * operation is one wake-up.
 *
 * Bound: one timer.
 */
#include "support/units.h"

#include <plimsoll/clock.h>
#include <plimsoll/plimsoll.h>

#include <errno.h>
#include <stdlib.h>

#define RENEWAL_PERIOD_NS (365 * DAY_NS)

struct loop {
    struct plim_clock *clock;
    struct plim_timer *timer; /* for the earliest deadline, or NULL */
    int64_t renewal_ns;
    bool abandon_timer;
};

static void on_deadline(struct plim_timer *timer, void *context)
{
    struct loop *loop = context;
    if (timer == loop->timer) {
        loop->timer = NULL;
        loop->renewal_ns += RENEWAL_PERIOD_NS;
    }
    plim_timer_destroy(timer);
}

static int wait_for_earliest(struct loop *loop)
{
    if (!loop->abandon_timer)
        plim_timer_destroy(loop->timer);
    loop->timer = NULL;

    int rc = plim_timer_create(loop->clock, on_deadline, loop, &loop->timer);
    if (rc == 0)
        plim_timer_arm(loop->timer, loop->renewal_ns - plim_clock_now_ns(loop->clock));
    return rc;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    (void)op;
    plim_run_advance(run, MILLISECOND_NS);
    return wait_for_earliest(state);
}

static int setup(struct plim_run *run, void **state)
{
    struct loop *loop = calloc(1, sizeof *loop);
    if (loop == NULL)
        return -ENOMEM;
    loop->clock = plim_run_clock(run);
    loop->renewal_ns = RENEWAL_PERIOD_NS;
    loop->abandon_timer = plim_run_fault(run, "abandoned-timer");
    *state = loop;
    return 0;
}

static void teardown(struct plim_run *run, void *state)
{
    struct loop *loop = state;
    (void)run;
    plim_timer_destroy(loop->timer);
    free(loop);
}

static const struct plim_fault faults[] = {
    {"abandoned-timer", "each wake-up arms a new timer and leaves the last one running"},
    {0},
};

PLIM_SCENARIO("workqueue/delay-loop", .setup = setup, .step = step, .teardown = teardown,
              .summary = "a loop that waits for one far-off deadline", .ops = 50000,
              .faults = faults);
