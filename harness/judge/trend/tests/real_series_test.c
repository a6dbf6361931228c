/* Series recorded from real programs. series/INDEX.tsv gives the truth, from what was driven. */
#include "harness/judge/tests/builder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER PLIM_SOURCE_DIR "/harness/judge/trend/tests/series/"

/* How a series is changed before it is judged. */
struct variant {
    const char *name;
    double head; /* the shares that are cut off */
    double tail;
    size_t every;
    double scale;
    double offset;
    bool without_ops;
};

static struct plim_points read_points(const char *file)
{
    char line[256];
    snprintf(line, sizeof line, FOLDER "%s", file);
    FILE *in = fopen(line, "r");
    assert_non_null(in);
    assert_non_null(fgets(line, sizeof line, in));
    struct plim_points points = {0};
    while (fgets(line, sizeof line, in) != NULL) {
        struct plim_point *point = PLIM_VEC_PUSH(&points);
        char *rest = NULL;
        point->seconds = strtod(line, &rest);
        point->ops = strtod(rest + 1, &rest);
        point->value = strtod(rest + 1, NULL);
    }
    fclose(in);
    return points;
}

static void judge_variant(struct plim_result *result, const char *file,
                          const struct variant *variant)
{
    const struct plim_points all = read_points(file);
    plim_result_init(result, file);
    struct plim_series *series =
        plim_recording_series(&result->recording, "value_bytes", PLIM_UNIT_BYTES);
    const size_t end = all.count - (size_t)(variant->tail * (double)all.count);
    for (size_t i = (size_t)(variant->head * (double)all.count); i < end && i < all.count;
         i += variant->every) {
        const struct plim_point point = all.items[i];
        *PLIM_VEC_PUSH(&series->points) =
            (struct plim_point){variant->without_ops ? NAN : point.ops, point.seconds,
                                point.value * variant->scale + variant->offset};
    }
    free(all.items);
    judge(result);
}

/* Returns how many series are judged otherwise than the index says, and names them. */
static size_t count_wrong(const struct variant *variant)
{
    FILE *index = fopen(FOLDER "INDEX.tsv", "r");
    assert_non_null(index);
    char line[512];
    size_t files = 0;
    size_t wrong = 0;
    assert_non_null(fgets(line, sizeof line, index));
    for (; fgets(line, sizeof line, index) != NULL; files++) {
        char *rest = line;
        const char *file = strsep(&rest, "\t");
        const bool growing = strcmp(strsep(&rest, "\t"), "growing") == 0;
        struct plim_result result;
        judge_variant(&result, file, variant);
        if (result.verdict != (growing ? PLIM_GROWING : PLIM_STEADY)) {
            print_message("%s, %s: %s\n", file, variant->name, result.reason);
            wrong++;
        }
        plim_result_fini(&result);
    }
    fclose(index);
    assert_int_equal(files, 24);
    return wrong;
}

static const struct variant as_recorded = {"as recorded", 0, 0, 1, 1, 0, false};

static void every_series_is_judged_rightly(void **state)
{
    (void)state;
    assert_int_equal(count_wrong(&as_recorded), 0);
}

static void the_verdicts_survive_cuts_and_changes_of_scale(void **state)
{
    static const struct variant variants[] = {
        {"by time alone", 0, 0, 1, 1, 0, true},
        {"in gibibytes", 0, 0, 1, 0x1p-30, 0, false},
        {"a million times larger", 0, 0, 1, 1e6, 0, false},
        {"on top of a terabyte", 0, 0, 1, 1, 1e12, false},
        {"without its first twentieth", 0.05, 0, 1, 1, 0, false},
        {"without its last twentieth", 0, 0.05, 1, 1, 0, false},
        {"without its last tenth", 0, 0.1, 1, 1, 0, false},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(variants); i++)
        assert_int_equal(count_wrong(&variants[i]), 0);
}

/* With under three samples to a tooth, the slowest leak under a collector's sawtooth is lost. */
static void half_of_the_samples_lose_one_leak_at_most(void **state)
{
    (void)state;
    assert_in_range(count_wrong(&(struct variant){"resampled", 0, 0, 2, 1, 0, false}), 0, 1);
}

static void a_dozen_samples_of_a_fast_leak_do_not_pass(void **state)
{
    static const char *const files[] = {"node_map_heapused.csv", "redis_append_used.csv"};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(files); i++) {
        struct plim_result result;
        judge_variant(&result, files[i], &(struct variant){"thinned", 0, 0, 9, 1, 0, false});
        assert_int_not_equal(result.verdict, PLIM_STEADY);
        plim_result_fini(&result);
    }
}

static void rates_are_those_of_the_workloads(void **state)
{
    static const struct {
        const char *file;
        double per_op;
    } cases[] = {
        {"c_slow_bad_jealloc.csv", 0.016}, {"c_slow_ok_jealloc.csv", 0},
        {"redis_step_used.csv", 0},        {"redis_saw_used.csv", 0},
        {"redis_late_used.csv", 17.6}, /* a key of 176 bytes in one operation of ten */
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_result result;
        judge_variant(&result, cases[i].file, &as_recorded);
        assert_near(result.judgements.items[0].per_op, cases[i].per_op, cases[i].per_op / 100);
        plim_result_fini(&result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_series_is_judged_rightly),
        cmocka_unit_test(the_verdicts_survive_cuts_and_changes_of_scale),
        cmocka_unit_test(half_of_the_samples_lose_one_leak_at_most),
        cmocka_unit_test(a_dozen_samples_of_a_fast_leak_do_not_pass),
        cmocka_unit_test(rates_are_those_of_the_workloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
