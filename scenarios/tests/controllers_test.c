/* What the author of a controller is told when it falls behind, or leaves out a call. */
#include "harness/testing/testing.h"

#include <string.h>

#define MODULE PLIM_BUILD_DIR "/tests/controllers.so"

static json_t *result_of(int status, const char *arguments)
{
    const struct plim_test_run run =
        plim_test_expect(status, "plimsoll run --no-store --json - %s %s", MODULE, arguments);
    return plim_test_find(plim_test_json(run.out), "results/0");
}

static void a_debt_is_a_backlog_although_memory_is_bounded(void **state)
{
    static const char *const ways[] = {"limited", "limited --fault threads --ops 400"};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(ways); i++) {
        json_t *result = result_of(1, ways[i]);
        assert_string_equal(plim_test_string(result, "kind"), "backlog");
        assert_string_equal(plim_test_string(result, "series/heap_bytes/verdict"), "steady");
        /* Each add costs 100 ms of the bucket's time, of which 10 ms have passed. */
        assert_near(plim_test_number(result, "series/jobs.debt_ms/per_op"), 90, 1);
        assert_near(plim_test_number(result, "series/jobs.debt_ms/at_rest"), 0, 0);
        assert_contains(plim_test_string(result, "reason"),
                        "The limiter of workqueue jobs falls behind: rate-limited adds come 10 "
                        "times as fast as its bucket allows");
    }
}

static void a_debt_is_named_beside_the_memory_that_it_costs(void **state)
{
    (void)state;
    json_t *result = result_of(1, "limited --fault new-keys");
    assert_contains(plim_test_string(result, "reason"), "heap_bytes grows");
    assert_contains(plim_test_string(result, "notes/0"), "workqueue jobs falls behind");
}

static void an_overload_is_seen_while_the_burst_still_covers_it(void **state)
{
    static const char *const ways[] = {"barely-over", "barely-over --ops 500"};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(ways); i++) {
        json_t *result = result_of(1, ways[i]);
        assert_string_equal(plim_test_string(result, "kind"), "backlog");
        assert_contains(plim_test_string(result, "reason"), "workqueue jobs falls behind");
    }
}

static void a_debt_that_no_retry_waits_for_is_no_finding(void **state)
{
    (void)state;
    json_t *result = result_of(0, "limited --fault capped");
    assert_near(plim_test_number(result, "series/jobs.debt_ms/peak"), 1000, 0);
}

static void the_drain_lasts_while_a_queue_empties(void **state)
{
    static const struct {
        const char *arguments;
        const char *kind;
    } rows[] = {
        {"unserved --fault ticking", "backlog"},
        {"batches", "backlog"},
        {"own-list", "backlog"},
        {"unserved", "leak"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(rows); i++)
        assert_string_equal(plim_test_string(result_of(1, rows[i].arguments), "kind"),
                            rows[i].kind);
}

static void a_gauge_that_falls_for_ever_does_not_hold_the_drain(void **state)
{
    (void)state;
    assert_string_equal(plim_test_string(result_of(0, "countdown"), "verdict"), "steady");
}

static void a_missing_call_is_named_with_the_line_that_owes_it(void **state)
{
    static const struct {
        const char *arguments;
        const char *words;
    } rows[] = {
        {"workqueue/resync --fault no-done",
         "plim_workqueue_done is missing for keys that process_resync_task (resync.c:"},
        {"workqueue/resync --fault no-forget",
         "plim_workqueue_forget is missing for keys that process_resync_task (resync.c:"},
        {"lifecycle/connections --fault no-forget",
         "plim_limiter_forget is missing for keys that on_refused (connections.c:"},
        {"scheduler/pods --fault missed-done",
         "plim_schedqueue_done is missing for a pod that scheduler_schedule_one (scheduler.c:"},
        /* These keys have counts because they are still being retried. */
        {"workqueue/resync --fault pointer-keys", NULL},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(rows); i++) {
        const struct plim_test_run run = plim_test_expect(
            1, "plimsoll run --no-store --ops 4000 --json - %s", rows[i].arguments);
        const char *reason = plim_test_string(plim_test_json(run.out), "results/0/reason");
        const char *missing = strstr(reason, " is missing");
        if (rows[i].words != NULL)
            assert_contains(reason, rows[i].words);
        assert_lacks(rows[i].words != NULL ? missing + 1 : reason, " is missing");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_debt_is_a_backlog_although_memory_is_bounded),
        cmocka_unit_test(a_debt_is_named_beside_the_memory_that_it_costs),
        cmocka_unit_test(an_overload_is_seen_while_the_burst_still_covers_it),
        cmocka_unit_test(a_debt_that_no_retry_waits_for_is_no_finding),
        cmocka_unit_test(a_missing_call_is_named_with_the_line_that_owes_it),
        cmocka_unit_test(the_drain_lasts_while_a_queue_empties),
        cmocka_unit_test(a_gauge_that_falls_for_ever_does_not_hold_the_drain),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
