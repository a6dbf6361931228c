/* The self-test can fail: each way of being wrong is noticed, and named. */
#include "harness/cli/expectations.h"
#include "harness/testing/testing.h"

#include <stdlib.h>

struct finding {
    enum plim_verdict verdict;
    enum plim_kind kind;
    const char *series; /* the one that grows */
    const char *function;
};

static uint32_t stack_in(struct plim_result *result, const char *function)
{
    struct plim_stacks *stacks = &result->recording.stacks;
    const uint32_t frame =
        plim_stacks_add_frame(stacks, &(struct plim_frame){.function = function});
    return plim_stacks_add(stacks, &frame, 1);
}

static void make_result(struct plim_result *result, const struct finding *finding)
{
    plim_result_init(result, "made-up");
    plim_result_conclude(result, finding->verdict, "A reason.");
    result->kind = finding->kind;
    plim_recording_series(&result->recording, finding->series, PLIM_UNIT_COUNT);
    *PLIM_VEC_PUSH(&result->judgements) = (struct plim_judgement){.verdict = finding->verdict};
    if (finding->function != NULL)
        plim_result_add_site(result, finding->series, stack_in(result, finding->function));
}

/* `want` is a part of the difference, or NULL if there should be none. */
static void check(const struct plim_expectation *expected, const struct plim_result *result,
                  const char *want)
{
    char *difference = plim_expectation_check(expected, result);
    if (want == NULL)
        assert_null(difference);
    else
        assert_contains(difference != NULL ? difference : "(no difference)", want);
    free(difference);
}

static void growth_must_match_in_every_respect(void **state)
{
    static const struct {
        struct finding finding;
        const char *want;
    } cases[] = {
        {{PLIM_GROWING, PLIM_KIND_BACKLOG, "timers", "resync_task"}, NULL},
        {{PLIM_STEADY, PLIM_KIND_UNKNOWN, "timers", NULL}, "the verdict is steady, not growing"},
        {{PLIM_GROWING, PLIM_KIND_LEAK, "timers", "resync_task"}, "the kind is leak, not backlog"},
        {{PLIM_GROWING, PLIM_KIND_UNKNOWN, "timers", "resync_task"}, "the kind is unknown"},
        {{PLIM_GROWING, PLIM_KIND_BACKLOG, "fds", "resync_task"}, "timers is absent"},
        {{PLIM_GROWING, PLIM_KIND_BACKLOG, "timers", "step"}, "step is blamed, not resync_task"},
        {{PLIM_GROWING, PLIM_KIND_BACKLOG, "timers", NULL}, "nothing is blamed"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_result result;
        make_result(&result, &cases[i].finding);
        check(plim_expectation_find("workqueue/resync", "ratelimit-first-add"), &result,
              cases[i].want);
        plim_result_fini(&result);
    }
}

static void a_sound_run_must_be_steady_and_not_merely_unclear(void **state)
{
    struct plim_result result;
    (void)state;
    make_result(&result, &(struct finding){.verdict = PLIM_INCONCLUSIVE, .series = "timers"});
    check(NULL, &result, "the verdict is inconclusive, not steady");
    plim_result_fini(&result);
}

static void a_stall_must_show_the_cycle(void **state)
{
    const struct plim_expectation *expected =
        plim_expectation_find("cache/churn-threaded", "lock-order");
    struct plim_result result;
    (void)state;
    make_result(&result, &(struct finding){.verdict = PLIM_STALLED, .series = "timers"});
    const uint32_t stack = stack_in(&result, "cache_relist");
    struct plim_thread_state *thread = PLIM_VEC_PUSH(&result.recording.stalled_threads);
    *thread = (struct plim_thread_state){.stack = stack, .waits_for = plim_strdup("cache.lock")};
    check(expected, &result, "no thread of the cycle waits for cache.lock in cache_relist");
    thread->in_cycle = true;
    check(expected, &result, NULL);
    plim_result_fini(&result);
}

static void a_row_serves_its_scenario_and_the_threaded_twin_only(void **state)
{
    (void)state;
    assert_non_null(plim_expectation_find("workqueue/resync-threaded", "no-done"));
    assert_null(plim_expectation_find("workqueue/resync-later", "no-done"));
    assert_null(plim_expectation_find("workqueue/resync", "a-new-fault"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_must_match_in_every_respect),
        cmocka_unit_test(a_sound_run_must_be_steady_and_not_merely_unclear),
        cmocka_unit_test(a_stall_must_show_the_cycle),
        cmocka_unit_test(a_row_serves_its_scenario_and_the_threaded_twin_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
