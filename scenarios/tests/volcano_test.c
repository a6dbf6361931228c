/*
 * workqueue/resync against Volcano's call patterns on client-go's own workqueue (v0.34.1), where
 * 1,000 requests a second for 100 virtual seconds left these many timers pending.
 */
#include "harness/testing/testing.h"

#include <math.h>

#define REQUESTS 100000
#define AS_FIRST_WRITTEN                                                  \
    "--fault pointer-keys --fault ratelimit-first-add --fault no-forget " \
    "--set bucket-rate=10 --set bucket-burst=100 --set failure-share=0"

static json_t *run_resync(int status, const char *options)
{
    const struct plim_test_run run =
        plim_test_expect(status, "plimsoll run workqueue/resync --no-store --json - --ops %d %s",
                         REQUESTS / 8, options);
    return plim_test_find(plim_test_json(run.out), "results/0");
}

/* The runner chooses the length of a growing run, so the count is carried along its trend. */
static double timers_after_the_requests(json_t *result)
{
    const double beyond = plim_test_number(result, "ops") - REQUESTS;
    return plim_test_number(result, "series/timers/last") -
           plim_test_number(result, "series/timers/per_op") * beyond;
}

static void pending_timers_match_client_go(void **state)
{
    static const struct {
        const char *options;
        int status;
        double timers;
        double margin;
    } rows[] = {
        {AS_FIRST_WRITTEN, 1, 98900, 0.01},
        {"--fault ratelimit-first-add --set failure-share=0", 1, 89000, 0.01},
        {"--set failure-share=0", 0, 0, 0},
        {"--set failure-share=0.3", 1, 22300, 0.05}, /* it depends on the random numbers */
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(rows); i++) {
        const double got = timers_after_the_requests(run_resync(rows[i].status, rows[i].options));
        if (!(fabs(got - rows[i].timers) <= rows[i].timers * rows[i].margin))
            fail_msg("%s: %g timers, want %g", rows[i].options, got, rows[i].timers);
    }
}

static void below_the_rate_no_timer_waits_and_every_task_leaks(void **state)
{
    (void)state;
    json_t *result = run_resync(1, AS_FIRST_WRITTEN " --set rate=5");
    assert_near(plim_test_number(result, "series/timers/peak"), 0, 0);
    assert_string_equal(plim_test_string(result, "kind"), "leak");
    assert_near(plim_test_number(result, "series/heap_bytes/per_op"), 1068, 21);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pending_timers_match_client_go),
        cmocka_unit_test(below_the_rate_no_timer_waits_and_every_task_leaks),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
