/* A series for each rule, which is judged wrongly without it. ci/switch-off proves that. */
#include "harness/judge/trend/tests/trials.h"
#include "harness/testing/testing.h"

#include <math.h>
#include <stdlib.h>

#define MIB 1048576.0

/* Of `t`, which goes up to 1. */
typedef double shape(double t);

static double steps_at(double t, const double *places, size_t count)
{
    double steps = 0;
    for (size_t i = 0; i < count; i++)
        steps += t > places[i];
    return steps;
}

#define STEPS(t, ...) \
    steps_at(t, (const double[]){__VA_ARGS__}, PLIM_LEN(((const double[]){__VA_ARGS__})))

static double ramp(double t, double from, double to)
{
    return fmin(fmax((t - from) / (to - from), 0), 1);
}

static double doubling(double t)
{
    return exp2(ceil(log2(t * 1.3)));
}

/* It is three quarters full at the start, and the old buffer is live in three samples. */
static double copied_buffer(double t)
{
    const double used = 3 + 45 * t;
    const double capacity = exp2(ceil(log2(used)));
    return capacity + (capacity > 4 && used - capacity / 2 < 1.35 ? capacity / 2 : 0);
}

/* Each copy holds up the work for four samples. */
static double held_up_buffer(double t)
{
    return 4 * exp2(STEPS(t, 0.025, 0.145, 0.345, 0.705));
}

static double three_doublings(double t)
{
    return doubling(fmax(t, 0.15));
}

static double two_doublings(double t)
{
    return doubling(fmax(t, 0.3));
}

static double stopped_doubling(double t)
{
    return doubling(fmin(t, 0.25));
}

static double arena(double t)
{
    return ceil(2.75 * t);
}

static double stopped_slabs(double t)
{
    return STEPS(t, 0.12, 0.24, 0.36, 0.48, 0.6);
}

static double one_step(double t)
{
    return STEPS(t, 0.9);
}

static double two_steps(double t)
{
    return STEPS(t, 0.2) + 2 * STEPS(t, 0.75);
}

static double three_lumps(double t)
{
    return STEPS(t, 0.15, 0.2, 0.47);
}

static double lumps_among_spikes(double t)
{
    return three_lumps(t) + (fmod(round(100 * t), 11) == 0 ? 5 : 0);
}

static double lumps_in_a_row(double t)
{
    return STEPS(t, 0.305, 0.315, 0.8);
}

static double six_lumps(double t)
{
    return STEPS(t, 0.021, 0.098, 0.115, 0.23, 0.31, 0.475);
}

static double many_lumps(double t)
{
    return STEPS(t, 0.1, 0.3, 0.36, 0.55, 0.62, 0.81, 0.9);
}

static double early_lumps(double t)
{
    return STEPS(t, 0.04, 0.09, 0.14);
}

static double slowing_slabs(double t)
{
    return STEPS(t, 0.02, 0.04, 0.06, 0.08, 0.11, 0.14, 0.18, 0.23, 0.3, 0.45);
}

static double lumps_after_warm_up(double t)
{
    return 100 * ramp(t, 0, 0.05) + STEPS(t, 0.3, 0.4, 0.8);
}

/* From noon on a Monday. */
static double office_hours(double days)
{
    const double day = fmin(fmod(days + 0.5, 7), 5);
    return 5 * floor((days + 0.5) / 7) + floor(day) + ramp(fmod(day, 1), 8.0 / 24, 18.0 / 24);
}

static double until_monday(double t)
{
    return office_hours(7 * t);
}

static double until_sunday(double t)
{
    return office_hours(6.45 * t);
}

static double second_weekend(double t)
{
    return ramp(t, 0, 5.0 / 14) + ramp(t, 7.0 / 14, 12.0 / 14);
}

static double warm_up_and_step(double t)
{
    return ramp(t, 0, 0.4) + STEPS(t, 0.93);
}

static double full_cache(double t)
{
    return ramp(t, 0, 0.8);
}

static double just_full_cache(double t)
{
    return ramp(t, 0, 0.93);
}

static double slow_warm_up(double t)
{
    return -expm1(-t / 0.2);
}

static double torn_down(double t)
{
    return t < 0.9 ? t : 0;
}

static double being_torn_down(double t)
{
    return fmin(t, 0.9 - 3 * (t - 0.9));
}

static double idle_then_torn_down(double t)
{
    return t < 0.9 ? ramp(t, 0, 0.72) : 0;
}

static double cache_torn_down(double t)
{
    return t < 0.9 ? ramp(t, 0, 0.5) : 0;
}

static double buffer_torn_down(double t)
{
    return t < 0.9 ? doubling(t) : 0;
}

static double lumps_torn_down(double t)
{
    return t < 0.9 ? STEPS(t, 0.15, 0.2, 0.47) : 0;
}

static double first_of_two_tests(double t)
{
    return t < 0.5 ? t : 0;
}

static double second_of_three_tests(double t)
{
    return t < 2.0 / 3 ? ramp(t, 1.0 / 3, 2.0 / 3) : 0;
}

static double two_restarts(double t)
{
    return fmod(t, 0.45);
}

static double three_teeth(double t)
{
    return fmod(t, 0.35);
}

static double short_burst(double t)
{
    return t < 0.6 ? ramp(t, 0.4, 0.6) : 0;
}

static double drained_queue(double t)
{
    return ramp(t, 0.05, 0.4) - ramp(t, 0.4, 0.75);
}

/* When it is full it drops a third of its entries, and holds that level. */
static double trimmed_cache(double t)
{
    return t < 0.7 ? t : 0.47;
}

/* It is up by a little among bursts, which hide that from the search for steps. */
static double lift_among_bursts(double t)
{
    return (t > 0.85) + (fmod(t, 0.1) > 0.025 && fmod(t, 0.1) < 0.055 ? 10 : 0);
}

struct row {
    const char *name;
    shape *shape;
    enum plim_course course;
    double scale; /* in bytes, or else as a count */
    size_t points;
};

static struct plim_series draw(const struct row *row)
{
    struct plim_series series = {.unit = row->scale < 100 ? PLIM_UNIT_COUNT : PLIM_UNIT_BYTES};
    for (size_t i = 1; i <= row->points; i++) {
        const double value = row->shape((double)i / (double)row->points);
        *PLIM_VEC_PUSH(&series.points) =
            (struct plim_point){(double)i, NAN, round(row->scale * (20 + value))};
    }
    return series;
}

static const struct row rows[] = {
    {"a buffer that is seen in its copy", copied_buffer, PLIM_COURSE_GROWING, MIB, 100},
    {"a buffer whose copies take time", held_up_buffer, PLIM_COURSE_GROWING, MIB, 100},
    {"three doublings", three_doublings, PLIM_COURSE_GROWING, MIB, 100},
    {"two doublings", two_doublings, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"a table that has stopped doubling", stopped_doubling, PLIM_COURSE_LEVEL, MIB, 100},
    {"the third chunk of an arena", arena, PLIM_COURSE_UNCLEAR, MIB, 60},
    {"slabs that have missed three beats", stopped_slabs, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"one late step", one_step, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"two steps", two_steps, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"three lumps", three_lumps, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"three lumps among taller spikes", lumps_among_spikes, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"three small buffers", three_lumps, PLIM_COURSE_DOUBTFUL, 512, 100},
    {"three more connections", three_lumps, PLIM_COURSE_DOUBTFUL, 1, 100},
    {"lumps in successive samples", lumps_in_a_row, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"six lumps in the first half", six_lumps, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"lumps to the end", many_lumps, PLIM_COURSE_GROWING, MIB, 100},
    {"warm-up in three lumps", early_lumps, PLIM_COURSE_LEVEL, MIB, 100},
    {"slabs that come ever more seldom", slowing_slabs, PLIM_COURSE_DOUBTFUL, MIB, 200},
    {"lumps after a large warm-up", lumps_after_warm_up, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"office hours until Monday", until_monday, PLIM_COURSE_GROWING, MIB, 673},
    {"office hours until Sunday night", until_sunday, PLIM_COURSE_UNCLEAR, MIB, 620},
    {"the second weekend", second_weekend, PLIM_COURSE_GROWING, MIB, 336},
    {"warm-up and a late step", warm_up_and_step, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"a full cache", full_cache, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"a cache that is only just full", just_full_cache, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"a slow warm-up", slow_warm_up, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"a teardown", torn_down, PLIM_COURSE_GROWING, MIB, 60},
    {"a teardown in six samples", torn_down, PLIM_COURSE_GROWING, MIB, 6},
    {"a teardown under way", being_torn_down, PLIM_COURSE_GROWING, MIB, 100},
    {"a rest before the teardown", idle_then_torn_down, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"the teardown of a full cache", cache_torn_down, PLIM_COURSE_LEVEL, MIB, 100},
    {"the teardown of a buffer", buffer_torn_down, PLIM_COURSE_GROWING, MIB, 100},
    {"the teardown of lumps", lumps_torn_down, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"the first of two tests", first_of_two_tests, PLIM_COURSE_UNCLEAR, MIB, 120},
    {"the second of three tests", second_of_three_tests, PLIM_COURSE_UNCLEAR, MIB, 120},
    {"two restarts", two_restarts, PLIM_COURSE_UNCLEAR, MIB, 100},
    {"three teeth", three_teeth, PLIM_COURSE_DOUBTFUL, MIB, 100},
    {"a burst that is dropped at once", short_burst, PLIM_COURSE_LEVEL, MIB, 100},
    {"a queue that is worked off", drained_queue, PLIM_COURSE_LEVEL, MIB, 100},
    {"a cache that is trimmed", trimmed_cache, PLIM_COURSE_LEVEL, MIB, 100},
    {"a lift among bursts", lift_among_bursts, PLIM_COURSE_DOUBTFUL, MIB, 100},
};

static void each_shape_takes_its_course(void **state)
{
    (void)state;
    size_t wrong = 0;
    for (const struct row *row = rows; row < rows + PLIM_LEN(rows); row++) {
        const struct plim_series series = draw(row);
        const struct plim_trend trend =
            plim_trend_of(&series.points, (struct plim_caution){.unit = series.unit});
        free(series.points.items);
        if (trend.course == row->course && (trend.course < PLIM_COURSE_UNCLEAR || trend.rate > 0))
            continue;
        print_message("%s: course %d, want %d\n", row->name, trend.course, row->course);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static void a_pass_claims_no_less_than_the_rise_that_it_excused(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + PLIM_LEN(rows); row++) {
        if (row->course >= PLIM_COURSE_UNCLEAR)
            continue;
        const struct plim_series series = draw(row);
        const struct plim_caution caution = {.unit = series.unit};
        const struct plim_trend trend = plim_trend_of(&series.points, caution);
        const double rise =
            plim_points_max(&series.points) - series.points.items[row->points / 8].value;
        const double claimed = plim_trend_sensitivity(&series, caution, &trend) * trend.span;
        free(series.points.items);
        if (!(claimed >= rise))
            fail_msg("%s: claims %g after a rise of %g", row->name, claimed, rise);
    }
}

static double brief_burst(double t)
{
    return t > 0.5 && t < 0.53;
}

static void a_brief_burst_costs_no_sensitivity(void **state)
{
    (void)state;
    const struct plim_series series = draw(&(struct row){"", brief_burst, 0, MIB, 200});
    const struct plim_caution caution = {.unit = series.unit};
    const struct plim_trend trend = plim_trend_of(&series.points, caution);
    const double claimed = plim_trend_sensitivity(&series, caution, &trend) * trend.span;
    free(series.points.items);
    assert_true(claimed < MIB / 100);
}

static void a_rise_that_was_torn_down_keeps_its_rate(void **state)
{
    (void)state;
    const struct plim_series series = draw(&(struct row){"", torn_down, 0, 6000, 60});
    const struct plim_trend trend = plim_trend_of(&series.points, (struct plim_caution){0});
    free(series.points.items);
    assert_near(trend.per_op, 100, 1e-9);
    assert_near(trend.fell_at, 53, 0);
}

static void six_rows_that_rise_at_uneven_times_do_not_pass(void **state)
{
    (void)state;
    static const double seconds[] = {379, 865, 2679, 3861, 5972, 6172};
    struct plim_point items[PLIM_LEN(seconds)];
    for (size_t i = 0; i < PLIM_LEN(items); i++)
        items[i] = (struct plim_point){NAN, seconds[i], 5.5e6 + 3.9e6 * (double)i};
    const struct plim_points points = {items, PLIM_LEN(items), 0};
    assert_true(plim_trend_of(&points, (struct plim_caution){0}).course >= PLIM_COURSE_UNCLEAR);
}

static struct plim_trend trend_of(shape *curve, struct plim_caution caution)
{
    const struct plim_series series = draw(&(struct row){"", curve, 0, MIB, 100});
    const struct plim_trend trend = plim_trend_of(&series.points, caution);
    free(series.points.items);
    return trend;
}

static double under_noise(double t)
{
    return t + 0.4 * sin(1e4 * t * t);
}

static void one_of_many_series_needs_more_evidence(void **state)
{
    (void)state;
    assert_int_equal(trend_of(under_noise, (struct plim_caution){0}).course, PLIM_COURSE_GROWING);
    assert_true(trend_of(under_noise, (struct plim_caution){.tests = 1000}).course <
                PLIM_COURSE_GROWING);
}

static void a_rise_within_the_error_of_sampling_passes(void **state)
{
    static shape *const shapes[] = {three_lumps, three_doublings, torn_down, under_noise};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(shapes); i++)
        assert_true(trend_of(shapes[i], (struct plim_caution){.sample_period = MIB}).course <
                    PLIM_COURSE_UNCLEAR);
}

/* Both rise by far more than sampling explains. */
static void a_sampled_warm_up_or_step_passes(void **state)
{
    (void)state;
    const struct plim_caution caution = {.sample_period = 256};
    assert_true(trend_of(slow_warm_up, caution).course < PLIM_COURSE_UNCLEAR);
    assert_true(trend_of(one_step, caution).course < PLIM_COURSE_UNCLEAR);
}

static double late_start(double t)
{
    return fmax(t - 0.25, 0);
}

static void a_trend_begins_where_its_line_does(void **state)
{
    (void)state;
    assert_near(trend_of(late_start, (struct plim_caution){0}).from, 25, 5);
}

static void a_floor_above_the_earlier_ceiling_is_raised(void **state)
{
    (void)state;
    assert_true(trend_of(full_cache, (struct plim_caution){0}).raised);
    assert_false(trend_of(three_teeth, (struct plim_caution){0}).raised);
}

static void add_column(struct plim_recording *recording, size_t number, const struct row *row)
{
    char name[32];
    snprintf(name, sizeof name, "column%zu", number);
    const struct plim_series drawn = draw(row);
    plim_recording_series(recording, name, drawn.unit)->points = drawn.points;
}

/* Of a row that stands at `place` among one series that moves and some that are constant. */
static enum plim_course course_among(const struct row *row, size_t place, size_t constants)
{
    const struct row moving = {"", three_teeth, 0, MIB, row->points};
    const struct row constant = {"", three_teeth, 0, 0, row->points};
    struct plim_recording recording;
    plim_recording_init(&recording, "table");
    for (size_t i = 0, count = constants + 2; i < count; i++)
        add_column(&recording, i,
                   i == place                 ? row
                   : i == (place + 1) % count ? &moving
                                              : &constant);
    const struct plim_trend trend =
        plim_trend_of_series(&recording, &recording.series.items[place]);
    plim_recording_fini(&recording);
    return trend.course;
}

static void constant_columns_and_their_order_change_nothing(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + PLIM_LEN(rows); row++) {
        const enum plim_course course = course_among(row, 0, 0);
        if (course_among(row, 1, 0) != course || course_among(row, 0, 40) != course ||
            course_among(row, 41, 40) != course)
            fail_msg("%s", row->name);
    }
}

/* The rules for noise need noise. Each of these is one of the benchmark's series, judged once. */
static void each_noisy_series_takes_its_course(void **state)
{
    static const struct {
        const char *rule;
        uint64_t seed;
        const char *leak;
        double size;
        enum plim_course least; /* of a leak; a sound series must pass */
    } witnesses[] = {
        {"came_early", 42, "none", 0, PLIM_COURSE_LEVEL},
        {"dies_away", 555, "none", 0, PLIM_COURSE_LEVEL},
        {"is_fading", 2229, "none", 0, PLIM_COURSE_LEVEL},
        {"beat_limit", 524, "none", 0, PLIM_COURSE_LEVEL},
        {"event_limit", 1979, "none", 0, PLIM_COURSE_LEVEL},
        {"is_one_step", 1613, "none", 0, PLIM_COURSE_LEVEL},
        {"is_most_of", 803, "none", 0, PLIM_COURSE_LEVEL},
        {"hides_its_steps", 63, "array seen in its copy", 5, PLIM_COURSE_UNCLEAR},
        {"longest_pause", 49, "late start", 2, PLIM_COURSE_UNCLEAR},
        {"plim_track_despike", 219, "array seen in its copy", 1, PLIM_COURSE_UNCLEAR},
        {"tallest_move", 998, "doubling array", 5, PLIM_COURSE_GROWING},
        {"cut_deepest_fall", 280, "growing map", 5, PLIM_COURSE_GROWING},
        {"rise_of_levels", 512, "working days", 1, PLIM_COURSE_GROWING},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(witnesses); i++) {
        const struct plim_trial trial = plim_trial_series((struct plim_trial_plan){
            .seed = witnesses[i].seed,
            .leak = plim_leak_shape_named(witnesses[i].leak),
            .size = witnesses[i].size,
        });
        if (trial.course < witnesses[i].least ||
            (witnesses[i].size == 0 && trial.course >= PLIM_COURSE_UNCLEAR))
            fail_msg("%s: course %d", witnesses[i].rule, trial.course);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_takes_its_course),
        cmocka_unit_test(a_pass_claims_no_less_than_the_rise_that_it_excused),
        cmocka_unit_test(a_brief_burst_costs_no_sensitivity),
        cmocka_unit_test(a_rise_that_was_torn_down_keeps_its_rate),
        cmocka_unit_test(six_rows_that_rise_at_uneven_times_do_not_pass),
        cmocka_unit_test(one_of_many_series_needs_more_evidence),
        cmocka_unit_test(a_rise_within_the_error_of_sampling_passes),
        cmocka_unit_test(a_sampled_warm_up_or_step_passes),
        cmocka_unit_test(a_trend_begins_where_its_line_does),
        cmocka_unit_test(a_floor_above_the_earlier_ceiling_is_raised),
        cmocka_unit_test(constant_columns_and_their_order_change_nothing),
        cmocka_unit_test(each_noisy_series_takes_its_course),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
