/*
 * A limiter and timers without a queue. Each of 32 slots holds one connection at a time. It is
 * refused once, and sets a timer to try again after a backoff; but the peer calls back first, so
 * the timer is cancelled. One operation is one connection.
 *
 * Bound: 32 timers, none of them pending between operations, and no count of failures.
 */
#include "support/units.h"

#include <plimsoll/clock.h>
#include <plimsoll/limiter.h>
#include <plimsoll/plimsoll.h>

#include <errno.h>
#include <stdlib.h>

enum {
    SLOTS = 32
};

struct pool {
    struct plim_limiter *backoff;
    struct plim_timer *redials[SLOTS];
    bool no_forget;
};

/* Only a timer that should have been cancelled gets here. */
static void redial(struct plim_timer *timer, void *context)
{
    (void)timer;
    (void)context;
}

static int on_refused(struct pool *pool, uint64_t peer, int64_t now_ns)
{
    int64_t delay_ns = 0;
    int rc = plim_limiter_when(pool->backoff, &peer, sizeof peer, now_ns, &delay_ns);
    if (rc == 0)
        plim_timer_arm(pool->redials[peer % SLOTS], delay_ns);
    return rc;
}

static void on_connected(struct pool *pool, uint64_t peer)
{
    plim_timer_cancel(pool->redials[peer % SLOTS]);
    if (!pool->no_forget)
        plim_limiter_forget(pool->backoff, &peer, sizeof peer);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    int rc = on_refused(state, op, plim_clock_now_ns(plim_run_clock(run)));
    plim_run_advance(run, MILLISECOND_NS);
    on_connected(state, op);
    return rc;
}

static void teardown(struct plim_run *run, void *state)
{
    struct pool *pool = state;
    (void)run;
    for (size_t i = 0; i < SLOTS; i++)
        plim_timer_destroy(pool->redials[i]);
    plim_limiter_destroy(pool->backoff);
    free(pool);
}

static int setup(struct plim_run *run, void **state)
{
    struct pool *pool = calloc(1, sizeof *pool);
    if (pool == NULL)
        return -ENOMEM;
    pool->no_forget = plim_run_fault(run, "no-forget");
    int rc = plim_limiter_create_exponential(SECOND_NS, MINUTE_NS, &pool->backoff);
    for (size_t i = 0; i < SLOTS && rc == 0; i++)
        rc = plim_timer_create(plim_run_clock(run), redial, NULL, &pool->redials[i]);
    if (rc < 0)
        teardown(run, pool);
    else
        *state = pool;
    return rc;
}

static const struct plim_fault faults[] = {
    {"no-forget", "a peer that has connected is not forgotten"},
    {0},
};

PLIM_SCENARIO("lifecycle/connections", .setup = setup, .step = step, .teardown = teardown,
              .summary = "a limiter and timers on their own: back off, connect, cancel",
              .ops = 50000, .faults = faults);
