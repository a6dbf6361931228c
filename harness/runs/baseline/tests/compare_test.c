#include "harness/runs/baseline/compare.h"
#include "harness/runs/store/tests/samples.h"
#include "harness/testing/testing.h"
#include "harness/util/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIXTURE PLIM_SOURCE_DIR "/harness/runs/baseline/tests/version-1.json"

static struct plim_report before, after;
static struct plim_error err;

struct line {
    const char *function;
    uint32_t number;
    double bytes;
};

/* A steady run whose heap is that of these lines, which end at one without a function. */
static struct plim_result *add_run(struct plim_report *report, const struct line *lines)
{
    double total = 0;
    for (const struct line *line = lines; line->function != NULL; line++)
        total += line->bytes;
    struct plim_result *result = sample_add_steady(report, "cache", total);
    struct plim_snapshot snapshot = {.phase = PLIM_PHASE_LOAD, .ops = SAMPLE_OPS};
    for (const struct line *line = lines; line->function != NULL; line++)
        *PLIM_VEC_PUSH(&snapshot.holdings) = (struct plim_holding){
            sample_stack(&result->recording, line->function, line->number), line->bytes, 1};
    plim_profile_add(plim_recording_add_profile(&result->recording, PLIM_HEAP_BYTES), &snapshot);
    return result;
}

#define ADD_RUN(report, ...) add_run(report, (const struct line[]){__VA_ARGS__, {0}})

static void write_baseline(const struct plim_report *report, const char *path)
{
    struct plim_baseline baseline = {0};
    plim_baseline_update(&baseline, report);
    FILE *out = plim_allocated(fopen(path, "we"));
    plim_baseline_write(out, &baseline);
    fclose(out);
    plim_baseline_fini(&baseline);
}

static enum plim_outcome compare_with(const char *path, struct plim_result *result)
{
    struct plim_baseline baseline;
    if (plim_baseline_read(path, &baseline, &err) < 0)
        fail_msg("%s", err.message);
    const enum plim_outcome outcome =
        plim_compare(&baseline, "the baseline", result, PLIM_DEFAULT_TOLERANCE);
    plim_baseline_fini(&baseline);
    return outcome;
}

/* Holds a result to `before`, by way of a file. */
static enum plim_outcome compare(struct plim_result *result)
{
    write_baseline(&before, "baseline.json");
    return compare_with("baseline.json", result);
}

static uint32_t blamed_line(const struct plim_result *result)
{
    assert_int_equal(result->verdict, PLIM_REGRESSED);
    assert_int_equal(result->sites.count, 1);
    return plim_stacks_blamed(&result->recording.stacks, result->sites.items[0].stack)->line;
}

static void the_line_that_grew_is_named_though_lines_moved(void **state)
{
    (void)state;
    ADD_RUN(&before, {"setup", 9, 500000}, {"put.isra.0", 20, 256000}, {"put", 21, 64000});
    struct plim_result *result =
        ADD_RUN(&after, {"setup", 19, 500000}, {"put", 30, 256000}, {"put", 31, 96000});
    assert_int_equal(compare(result), PLIM_OUTCOME_WORSE);
    assert_int_equal(blamed_line(result), 31);
    assert_near(result->sites.items[0].baseline, 320000, 0);
    assert_near(result->sites.items[0].amount, 352000, 0);
    assert_near(result->sites.items[0].share, 1, 0);

    result = ADD_RUN(&after, {"setup", 9, 500000}, {"put", 18, 32000}, {"put", 20, 256000},
                     {"put", 21, 64000});
    compare(result);
    assert_int_equal(blamed_line(result), 18);
}

static void a_rebuild_gives_the_same_bytes(void **state)
{
    (void)state;
    ADD_RUN(&before, {"put.part.1", 20, 64000}, {"libz.so+0x10", 0, 9000});
    sample_add_steady(&before, "another", 1000);
    sample_add_steady(&after, "another", 1000);
    ADD_RUN(&after, {"libz.so+0x99", 0, 9000}, {"put", 25, 64000});
    write_baseline(&before, "a.json");
    write_baseline(&after, "b.json");
    assert_string_equal(plim_test_read("a.json"), plim_test_read("b.json"));
}

static void a_lambda_is_one_site_however_it_is_spelled(void **state)
{
    static const char *const spellings[] = {
        "app::Cache::put::{unnamed type}::operator()",
        "app::Cache::put(void (*)(int), unsigned long)::$_0::operator()",
        "app::Cache::put(int) const::{lambda(unsigned long)#2}::operator()",
    };
    (void)state;
    ADD_RUN(&before, {spellings[0], 20, 500000}, {"grow", 30, 64000});
    for (size_t i = 0; i < PLIM_LEN(spellings); i++) {
        struct plim_result *result =
            ADD_RUN(&after, {spellings[i], 20, 500000}, {"grow", 30, 96000});
        compare(result);
        assert_int_equal(blamed_line(result), 30);
    }
}

static void each_figure_is_held_to_the_tolerance(void **state)
{
    static const struct {
        const char *name;
        double heap, spike, timers, allocations;
        enum plim_outcome want;
    } cases[] = {
        {"same", 100000, 0, 3, 2, PLIM_OUTCOME_SAME},
        {"heap within 2%", 101900, 0, 3, 2, PLIM_OUTCOME_SAME},
        {"heap past 2%", 102100, 0, 3, 2, PLIM_OUTCOME_WORSE},
        {"less heap", 90000, 0, 3, 2, PLIM_OUTCOME_BETTER},
        {"an early peak", 100000, 5000, 3, 2, PLIM_OUTCOME_WORSE},
        {"one more timer", 100000, 0, 4, 2, PLIM_OUTCOME_SAME},
        {"two more timers", 100000, 0, 5, 2, PLIM_OUTCOME_WORSE},
        {"more allocations, less heap", 90000, 0, 3, 2.1, PLIM_OUTCOME_WORSE},
    };
    (void)state;
    sample_add_steady(&before, "cache", 100000);
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_result *result = sample_add_steady(&after, "cache", cases[i].heap);
        struct plim_recording *recording = &result->recording;
        recording->series.items[0].points.items[3].value += cases[i].spike;
        sample_set_level(recording, PLIM_TIMERS, PLIM_UNIT_COUNT, cases[i].timers);
        recording->allocations = cases[i].allocations * SAMPLE_OPS;
        if (compare(result) != cases[i].want)
            fail_msg("%s: %s", cases[i].name, result->reason);
        assert_int_equal(result->verdict == PLIM_REGRESSED, cases[i].want == PLIM_OUTCOME_WORSE);
        assert_int_equal(result->comparisons.count, 4);
        assert_near(result->comparisons.items[0].margin, 2000, 1e-6);
    }
}

static void what_comes_after_the_nominal_count_is_left_out(void **state)
{
    (void)state;
    sample_add_steady(&before, "cache", 100000);
    struct plim_result *result = sample_add_steady(&after, "cache", 100000);
    result->recording.ops = 8 * SAMPLE_OPS;
    *PLIM_VEC_PUSH(&result->recording.series.items[0].points) =
        (struct plim_point){8 * SAMPLE_OPS, 99, 900000};
    assert_int_equal(compare(result), PLIM_OUTCOME_SAME);
}

static struct plim_result *add_noisy(struct plim_report *report, double level, double period,
                                     struct plim_random *random)
{
    struct plim_result *result = sample_add_steady(report, "cache", level);
    struct plim_series *heap = &result->recording.series.items[0];
    result->recording.threaded = period == 0;
    heap->sample_period = period;
    /* Long-lived blocks are sampled once, so the error is the same at every point. */
    const double error = sqrt(12 * level * period) * (plim_random_unit(random) - 0.5);
    PLIM_VEC_EACH(struct plim_point, point, &heap->points)
        point->value += period > 0 ? error : level * 0.4 * (plim_random_unit(random) - 0.5);
    return result;
}

static void threaded_and_sampled_runs_do_not_flap_and_are_not_blind(void **state)
{
    (void)state;
    struct plim_random random = {1};
    for (int i = 0; i < 400; i++) {
        const double period = i % 2 == 0 ? 0 : 524288;
        struct plim_baseline baseline = {0};
        add_noisy(&before, 4e8, period, &random);
        plim_baseline_update(&baseline, &before);
        assert_int_equal(plim_summary_figure(baseline.entries.items, PLIM_FIGURE_PEAK_HEAP) != NULL,
                         period > 0);
        assert_false(
            plim_compare_regressed(&baseline, add_noisy(&after, 4e8, period, &random), 0.02));
        assert_true(
            plim_compare_regressed(&baseline, add_noisy(&after, 6e8, period, &random), 0.02));
        plim_baseline_fini(&baseline);
        plim_report_fini(&before);
        plim_report_fini(&after);
    }
}

static struct plim_result *add_threaded(struct plim_report *report, enum plim_clock_kind clock,
                                        double allocations_per_op)
{
    struct plim_result *result = sample_add_steady(report, "cache", 1000);
    result->recording.threaded = true;
    result->recording.clock = clock;
    result->recording.allocations = allocations_per_op * SAMPLE_OPS;
    return result;
}

static void allocations_have_a_wide_margin_only_on_the_wall_clock(void **state)
{
    (void)state;
    add_threaded(&before, PLIM_CLOCK_VIRTUAL, 10);
    assert_int_equal(compare(add_threaded(&after, PLIM_CLOCK_VIRTUAL, 10.8)), PLIM_OUTCOME_SAME);
    assert_int_equal(compare(add_threaded(&after, PLIM_CLOCK_VIRTUAL, 11.5)), PLIM_OUTCOME_WORSE);
    plim_report_fini(&before);
    add_threaded(&before, PLIM_CLOCK_WALL, 10);
    assert_int_equal(compare(add_threaded(&after, PLIM_CLOCK_WALL, 11.5)), PLIM_OUTCOME_SAME);
}

static void expect_incomparable(struct plim_result *result, const char *cause)
{
    assert_int_equal(compare(result), PLIM_OUTCOME_INCOMPARABLE);
    assert_int_equal(result->verdict, PLIM_ERROR);
    assert_contains(result->reason, cause);
}

static void other_terms_are_an_error_but_hide_no_finding(void **state)
{
    (void)state;
    sample_add_steady(&before, "cache", 1000);
    struct plim_result *result = sample_add_steady(&after, "cache", 1000);
    result->recording.nominal_ops = 3200;
    expect_incomparable(result, "6400 operations there, 3200 operations here");
    (result = sample_add_steady(&after, "cache", 1000))->recording.seed = 2;
    expect_incomparable(result, "another seed");
    (result = sample_add_steady(&after, "cache", 1000))->recording.settings = plim_strdup("a=1");
    expect_incomparable(result, "a=1");
    (result = sample_add_steady(&after, "cache", 1000))->recording.allocator[0] = 'J';
    expect_incomparable(result, "another allocator");
    (result = sample_add_steady(&after, "cache", 1000))->recording.series.items[1].name[0] = 'x';
    expect_incomparable(result, "pending timers, which this run did not measure");
    (result = sample_add_steady(&after, "cache", 1000))->recording.ops = 10;
    expect_incomparable(result, "ended before");
    (result = sample_add_steady(&after, "cache", 1000))->recording.warm_up_ops = 2 * SAMPLE_OPS;
    expect_incomparable(result, "ended before");

    result = sample_add_steady(&after, "cache", 1000);
    result->recording.seed = 2;
    result->verdict = PLIM_GROWING;
    compare(result);
    assert_int_equal(result->verdict, PLIM_GROWING);
    assert_contains(result->notes.items[0], "not compared");
}

static void another_version_of_the_allocator_is_compared_and_named(void **state)
{
    (void)state;
    sample_add_steady(&before, "cache", 100000)->recording.allocator[strlen("jemalloc 5.")] = '2';
    struct plim_result *result = sample_add_steady(&after, "cache", 100000);
    assert_int_equal(compare(result), PLIM_OUTCOME_SAME);
    assert_contains(result->notes.items[0], "jemalloc 5.2.0 in the baseline");
    assert_int_equal(compare(sample_add_steady(&after, "cache", 110000)), PLIM_OUTCOME_WORSE);
}

static void set_blocks(struct plim_result *result, double blocks)
{
    result->recording.profiles.items[0].snapshots.items[0].holdings.items[1].blocks = blocks;
}

static void a_regression_is_of_more_blocks_or_of_bigger_ones(void **state)
{
    static const struct {
        double bytes, blocks;
        const char *want;
    } cases[] = {
        {96000, 1000,
         "put (cache.c:21) holds bigger blocks: 1,000 of 96 B, against 1,000 of 64 B."},
        {96000, 1500, "holds more blocks: 1,500 of 64 B,"},
        {144000, 1500, "holds more and bigger blocks"},
        {96000, 500, "holds bigger blocks: 500 of 192 B,"},
    };
    (void)state;
    set_blocks(ADD_RUN(&before, {"put", 20, 256000}, {"put", 21, 64000}), 1000);
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_result *result =
            ADD_RUN(&after, {"put", 20, 256000}, {"put", 21, cases[i].bytes});
        set_blocks(result, cases[i].blocks);
        compare(result);
        assert_contains(result->notes.items[0], cases[i].want);
    }
}

/* One line of a scenario, under which the library keeps a large table and small entries. */
static struct plim_result *add_queue_run(struct plim_report *report, double entry_bytes)
{
    const struct line lines[] = {{"resize", 42, 500000}, {"insert", 85, entry_bytes}, {0}};
    struct plim_result *result = add_run(report, lines);
    struct plim_stacks *stacks = &result->recording.stacks;
    struct plim_holding *held =
        result->recording.profiles.items[0].snapshots.items[0].holdings.items;
    for (size_t i = 0; lines[i].function != NULL; i++) {
        const uint32_t frames[] = {
            plim_stacks_add_frame(stacks, &(struct plim_frame){lines[i].function, "table.c",
                                                               "libplimsoll-queues.so.0",
                                                               .line = lines[i].number}),
            plim_stacks_add_frame(stacks,
                                  &(struct plim_frame){"step", "app.c", "app.so", .line = 7}),
        };
        held[i].stack = plim_stacks_add(stacks, frames, PLIM_LEN(frames));
        held[i].blocks = 1000;
        stacks->stacks.items[held[i].stack].blamed = 1;
    }
    return result;
}

static void the_line_of_the_queue_library_that_grew_is_named_beside_its_caller(void **state)
{
    (void)state;
    add_queue_run(&before, 64000);
    struct plim_result *result = add_queue_run(&after, 96000);
    compare(result);
    assert_int_equal(blamed_line(result), 7);
    assert_int_equal(
        plim_stacks_frame(&result->recording.stacks, result->sites.items[0].stack, 0)->line, 85);
    assert_int_equal(result->notes.count, 2);
    assert_contains(result->notes.items[1],
                    "insert (table.c:85), called from step (app.c:7), holds bigger");
}

static void the_version_1_fixture_reads_the_same_as_people_save_it(void **state)
{
    static const char *const savings[] = {
        "cat",         "sed 's/$/\\r/'", "{ printf '\\357\\273\\277'; cat; }", "iconv -t UTF-16",
        "tr -d '\\n'",
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(savings); i++) {
        plim_test_expect(0, "%s < '%s' > saved.json", savings[i], FIXTURE);
        struct plim_result *result =
            ADD_RUN(&after, {"setup", 9, 500000}, {"put", 20, 256000}, {"put", 21, 96000});
        compare_with("saved.json", result);
        assert_int_equal(blamed_line(result), 21);
    }
}

static void expect_refusal(const char *text, const char *cause)
{
    plim_test_write("bad.json", text);
    struct plim_baseline baseline;
    assert_true(plim_baseline_read("bad.json", &baseline, &err) < 0);
    assert_contains(err.message, cause);
    assert_contains(err.message, "bad.json");
}

static void a_bad_file_is_refused_with_its_cause(void **state)
{
    (void)state;
    expect_refusal("\n", "empty");
    expect_refusal("ops,heap\n", "not a Plimsoll baseline");
    expect_refusal("{\"name\": 1}", "not a Plimsoll baseline");
    expect_refusal("{\"format\": 1, \"results\": []}", "a report");
    expect_refusal("{\"plimsoll_baseline\": 2}", "newer Plimsoll");
    expect_refusal("{\n<<<<<<< HEAD\n}", "merge conflict");
    expect_refusal("{\n\"a\": 1,\n}\n", "line 3");
    expect_refusal("{\"plimsoll_baseline\": 1, \"workloads\": []}", "no \"workloads\"");
    expect_refusal("{\"plimsoll_baseline\": 1, \"workloads\": [{\"name\": \"a\", \"figures\":"
                   " {\"timers\": {\"value\": \"3\"}}}]}",
                   "workload \"a\": figure \"timers\": \"value\" is not a number");
    const char *whole = plim_test_read(FIXTURE);
    for (size_t length = 1; length < strlen(whole) - 1; length++) {
        char *start = plim_memdup(whole, length);
        expect_refusal(start, "truncated");
        free(start);
    }
}

static void any_name_and_seed_find_their_entry(void **state)
{
    (void)state;
    sample_add_steady(&before, "a\"\xff\n", 1000)->recording.seed = UINT64_MAX;
    sample_add_steady(&before, "a\"\xff\n", 9000);
    sample_add_steady(&after, "a\"\xff\n", 1000)->recording.seed = UINT64_MAX;
    assert_int_equal(compare(after.results.items), PLIM_OUTCOME_SAME);
    assert_int_equal(compare(sample_add_steady(&after, "b", 1000)), PLIM_OUTCOME_NEW);
}

static int finish(void **state)
{
    plim_report_fini(&before);
    plim_report_fini(&after);
    return plim_test_leave_scratch(state);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, plim_test_enter_scratch, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_line_that_grew_is_named_though_lines_moved),
        TEST(a_rebuild_gives_the_same_bytes),
        TEST(a_lambda_is_one_site_however_it_is_spelled),
        TEST(each_figure_is_held_to_the_tolerance),
        TEST(what_comes_after_the_nominal_count_is_left_out),
        TEST(allocations_have_a_wide_margin_only_on_the_wall_clock),
        TEST(threaded_and_sampled_runs_do_not_flap_and_are_not_blind),
        TEST(other_terms_are_an_error_but_hide_no_finding),
        TEST(another_version_of_the_allocator_is_compared_and_named),
        TEST(a_regression_is_of_more_blocks_or_of_bigger_ones),
        TEST(the_line_of_the_queue_library_that_grew_is_named_beside_its_caller),
        TEST(the_version_1_fixture_reads_the_same_as_people_save_it),
        TEST(a_bad_file_is_refused_with_its_cause),
        TEST(any_name_and_seed_find_their_entry),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
