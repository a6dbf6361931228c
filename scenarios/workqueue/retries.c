/*
 * A controller that calls a flaky service: 1,000 requests a second, of which 4% fail and are
 * retried. It forgets every key and limits only its retries. One operation is one request.
 *
 * Bound: the retries of the last 100 ms. It holds while retries (about 42 a second) stay below the
 * bucket's rate, which is why the controller makes a limiter of its own.
 */
#include "support/keys.h"
#include "support/units.h"

#include <plimsoll/limiter.h>
#include <plimsoll/plimsoll.h>

enum {
    MOST_RETRIES = 5
};
#define FAILURE_SHARE 0.04

static int retry_request(struct plim_workqueue *queue, uint64_t request)
{
    if (plim_workqueue_num_requeues(queue, &request, sizeof request) < MOST_RETRIES)
        return plim_workqueue_add_rate_limited(queue, &request, sizeof request, NULL);
    plim_workqueue_forget(queue, &request, sizeof request);
    return 0;
}

static int send_ready_requests(struct plim_run *run, void *state)
{
    struct plim_workqueue *queue = state;
    uint64_t request = 0;
    int rc = 0;
    while (rc == 0 && (rc = take_key(queue, false, &request, sizeof request)) == 0) {
        if (plim_run_chance(run, FAILURE_SHARE))
            rc = retry_request(queue, request);
        else
            plim_workqueue_forget(queue, &request, sizeof request);
        plim_workqueue_done(queue, &request, sizeof request);
    }
    return rc == -EAGAIN ? 0 : rc;
}

static int request_after(struct plim_run *run, struct plim_workqueue *queue, uint64_t request,
                         int64_t interval_ns)
{
    plim_run_advance(run, interval_ns);
    int rc = plim_workqueue_add(queue, &request, sizeof request);
    return rc < 0 ? rc : send_ready_requests(run, queue);
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    return request_after(run, state, op, MILLISECOND_NS);
}

/* Two quick retries and then slow ones, 200 a second in all, none later than a minute. */
static int create_limiter(struct plim_limiter **out)
{
    struct plim_limiter *both[2] = {NULL, NULL};
    int rc = plim_limiter_create_fast_slow(10 * MILLISECOND_NS, 100 * MILLISECOND_NS, 2, &both[0]);
    if (rc == 0)
        rc = plim_limiter_create_bucket(200, 100, &both[1]);
    if (rc < 0) {
        plim_limiter_destroy(both[0]);
        return rc;
    }
    struct plim_limiter *longer = NULL;
    rc = plim_limiter_create_max_of(both, 2, &longer);
    return rc < 0 ? rc : plim_limiter_create_max_wait(longer, MINUTE_NS, out);
}

static int setup(struct plim_run *run, void **state)
{
    struct plim_workqueue_options options = {.name = "requests", .clock = plim_run_clock(run)};
    struct plim_workqueue *queue = NULL;
    int rc = plim_run_fault(run, "retries-above-bucket")
                 ? plim_limiter_create_default(&options.limiter)
                 : create_limiter(&options.limiter);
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

static const struct plim_fault faults[] = {
    {"retries-above-bucket", "the default limiter is kept, which allows 10 retries a second"},
    {0},
};

PLIM_SCENARIO("workqueue/retries", .setup = setup, .step = step, .drain = send_ready_requests,
              .teardown = teardown, .summary = "requests to a flaky service, retried at a limit",
              .ops = 100000, .faults = faults);

/* At a tenth of the load, the default limiter's 10 retries a second are enough. */
static int step_slowly(struct plim_run *run, void *state, uint64_t op)
{
    return request_after(run, state, op, 10 * MILLISECOND_NS);
}

static int setup_with_defaults(struct plim_run *run, void **state)
{
    struct plim_workqueue_options options = {.clock = plim_run_clock(run)};
    struct plim_workqueue *queue = NULL;
    int rc = plim_workqueue_create(&options, sizeof options, &queue);
    *state = queue;
    return rc;
}

PLIM_SCENARIO("workqueue/defaults", .setup = setup_with_defaults, .step = step_slowly,
              .drain = send_ready_requests, .teardown = teardown,
              .summary = "fewer requests to that service, with the default limiter", .ops = 50000);
