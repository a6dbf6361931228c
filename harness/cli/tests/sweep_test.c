/* workqueue/resync fails a share of its tasks, and retries them through a bucket. */
#include "harness/testing/testing.h"

/* One task in five fails, so 4 times the bucket's 10 a second is all that it keeps up with. */
#define SWEEP \
    "plimsoll sweep workqueue/resync --set failure-share=0.2 --set bucket-burst=10 --ops 8000 "

static json_t *sweep(const char *options)
{
    return plim_test_json(plim_test_expect(0, SWEEP "--json - %s", options).out);
}

static void it_finds_the_load_and_what_gives_way(void **state)
{
    (void)state;
    json_t *report = sweep("--set bucket-rate=10 --vary rate=10..100 --html sweep.html");
    assert_near(plim_test_number(report, "sweep/last_steady"), 39, 3);
    assert_near(plim_test_number(report, "sweep/first_growing"), 42, 3);
    assert_contains(plim_test_string(report, "sweep/answer"),
                    "above that, the limiter of workqueue errTasks falls behind");
    assert_int_equal(json_array_size(plim_test_find(report, "sweep/values")),
                     json_array_size(plim_test_find(report, "results")));
    assert_string_equal(plim_test_string(report, "results/0/name"), "workqueue/resync rate=10");
    assert_contains(plim_test_read("sweep.html"), "<circle class=\"run\"");
}

static void the_steady_end_may_be_the_high_one(void **state)
{
    (void)state;
    json_t *report = sweep("--set rate=40 --vary bucket-rate=4..16");
    assert_near(plim_test_number(report, "sweep/last_steady"), 11, 1);
    assert_contains(plim_test_string(report, "sweep/answer"), "below that");
}

static void ends_that_agree_are_an_answer(void **state)
{
    (void)state;
    json_t *report = sweep("--vary rate=10..20");
    assert_contains(plim_test_string(report, "sweep/answer"), "Both ends agree: it keeps up with");
    assert_near(plim_test_number(report, "sweep/last_steady"), 20, 0);
    report = sweep("--set bucket-rate=10 --vary rate=100..200");
    assert_contains(plim_test_string(report, "sweep/answer"), "keeps up neither");
    assert_true(json_is_null(plim_test_find(report, "sweep/last_steady")));
}

static void a_wrong_range_is_named(void **state)
{
    static const char *const cases[][2] = {
        {"", "say what to vary"},
        {"--vary rate=50", "say what to vary"},
        {"--vary rate=9..3", "lower end comes first"},
        {"--vary rate=a..3", "'a'"},
        {"--vary raet=1..3", "raet"},
        {"--vary rate=0..3", "0.001"},
        {"--vary rate=1..2e6", "rate"},
        {"--vary rate=1..3 workqueue/deleted-jobs", "one scenario"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++)
        assert_contains(plim_test_expect(2, SWEEP "%s", cases[i][0]).err, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_load_and_what_gives_way),
        cmocka_unit_test(the_steady_end_may_be_the_high_one),
        cmocka_unit_test(ends_that_agree_are_an_answer),
        cmocka_unit_test(a_wrong_range_is_named),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
