/* Runs far longer than a test can wait for, with made-up samples. */
#include "harness/judge/judge.h"
#include "harness/measure/journal.h"
#include "harness/testing/testing.h"
#include "harness/util/random.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    SAMPLES = 200000,
    SAMPLES_PER_COMMIT = 2000,
    SPIKE_AT = 1234,
};

static char *shown;

static void show(const char *line)
{
    free(shown);
    shown = plim_strdup(line);
}

static double size_of_store(void)
{
    struct stat status;
    assert_int_equal(stat("x.db", &status), 0);
    return (double)status.st_size;
}

static void record_long_run(struct plim_store *store, double leak, double (*noise)(double unit))
{
    struct plim_report report = {0};
    struct plim_origin origin = {0};
    struct plim_result *result = plim_report_add(&report, "long");
    struct plim_series *heap =
        plim_recording_series(&result->recording, PLIM_HEAP_BYTES, PLIM_UNIT_BYTES);
    const struct plim_journal_options options = {.store = store, .show_progress = show};
    struct plim_journal *journal = NULL;
    struct plim_error err;
    assert_int_equal(plim_journal_create(&options, &report, &origin, &journal, &err), 0);

    struct plim_random random = {1};
    const double size_before = size_of_store();
    for (int i = 1; i <= SAMPLES; i++) {
        const double value =
            i == SPIKE_AT ? 9e6 : 1e6 + leak * i + noise(plim_random_unit(&random));
        *PLIM_VEC_PUSH(&heap->points) = (struct plim_point){i, i, round(value)};
        const double left = i % SAMPLES_PER_COMMIT == 0 ? 0 : 3600;
        assert_int_equal(plim_journal_record(journal, 0, result, left, &err), 0);
        assert_true(heap->points.count <= PLIM_JOURNAL_POINT_LIMIT);
        if (i == 1)
            assert_contains(shown, "0% done, 1 h left; so far 1 inconclusive");
    }
    assert_true(size_of_store() - size_before < 100e3);
    assert_contains(shown, leak > 0 ? "so far 1 growing" : "so far 1 steady");
    plim_journal_destroy(journal);
    plim_report_fini(&report);
    plim_origin_fini(&origin);
}

static double even(double unit)
{
    return 2e4 * unit;
}

static double dips(double unit)
{
    return 1e4 * log(1 - unit);
}

static double peaks(double unit)
{
    return -dips(unit);
}

static void a_long_run_stays_small_and_keeps_its_outline_and_its_verdict(void **state)
{
    static const struct {
        double leak;
        double (*noise)(double unit);
    } cases[] = {{0, even}, {0, dips}, {0, peaks}, {0.5, even}};
    (void)state;
    struct plim_store store;
    struct plim_error err;
    assert_int_equal(plim_store_open(&store, "x.db", PLIM_ACCESS_CREATE, &err), 0);
    plim_database_run(&store.db, "PRAGMA synchronous = OFF", 0);
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        record_long_run(&store, cases[i].leak, cases[i].noise);
        struct plim_report report = {0};
        struct plim_origin origin = {0};
        assert_int_equal(plim_store_load(&store, (int64_t)i + 1, &report, &origin, &err), 0);
        struct plim_result *result = &report.results.items[0];
        const struct plim_points *points = &result->recording.series.items[0].points;
        assert_true(points->items[0].ops == 1 && points->items[points->count - 1].ops == SAMPLES);
        assert_near(plim_points_max(points), 9e6, 0);
        plim_judge(result, NULL);
        assert_int_equal(result->verdict, cases[i].leak > 0 ? PLIM_GROWING : PLIM_STEADY);
        plim_report_fini(&report);
        plim_origin_fini(&origin);
    }
    plim_store_close(&store);
    show(NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_run_stays_small_and_keeps_its_outline_and_its_verdict),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
