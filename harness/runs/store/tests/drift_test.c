#include "harness/runs/store/drift.h"
#include "harness/testing/testing.h"
#include "harness/util/random.h"

#include <math.h>
#include <stdlib.h>

enum {
    RUNS = 60
};

struct shape {
    const char *name;
    double creep;      /* a share for each of the runs 11 to 40 */
    size_t step_at;    /* 0 for none */
    double step;       /* a factor */
    double noise;      /* a share */
    size_t want_steps; /* all at step_at */
    bool want_creep;
    bool across_seeds; /* the runs then claim no noise */
    double doubled;    /* the share of the seeds that double it */
};

static double normal(struct plim_random *random)
{
    const double radius = sqrt(-2 * log(1 - plim_random_unit(random)));
    return radius * cos(2 * M_PI * plim_random_unit(random));
}

static bool is_read_rightly(const struct shape *shape, uint64_t seed)
{
    struct plim_random random = {seed};
    struct plim_history history = {.unit = PLIM_UNIT_BYTES};
    double level = 1e6;
    for (size_t i = 0; i < RUNS; i++) {
        level *= (i > 10 && i <= 40 ? 1 + shape->creep : 1) *
                 (i > 0 && i == shape->step_at ? shape->step : 1);
        const bool doubled = shape->doubled > 0 && plim_random_unit(&random) < shape->doubled;
        PLIM_VEC_PUSH(&history.points)->value =
            level * (1 + doubled + shape->noise * normal(&random));
    }
    const struct plim_drift_rules rules = {
        PLIM_HEAP_BYTES, shape->across_seeds ? 0 : shape->noise * 1e6, 0.02, shape->across_seeds};
    const struct plim_creep creep = plim_drift_find(&history, &rules);
    size_t steps = 0;
    PLIM_VEC_EACH(const struct plim_history_point, point, &history.points)
        steps += point->step;
    const bool placed = steps == 0 || history.points.items[shape->step_at].step;
    const bool spanned = !creep.found || shape->noise > 0 || (creep.from == 10 && creep.to == 40);
    free(history.points.items);
    return steps == shape->want_steps && placed && creep.found == shape->want_creep && spanned;
}

static void steps_and_creep_are_told_apart(void **state)
{
    static const struct shape shapes[] = {
        {"flat", 0, 0, 1, 0, 0, .want_creep = false},
        {"a step", 0, 25, 1.5, 0, 1, .want_creep = false},
        {"a step down in the last run", 0, RUNS - 1, 0.9, 0, 1, .want_creep = false},
        {"a step within the tolerance", 0, 25, 1.015, 0, 0, .want_creep = false},
        {"1% a commit", 0.01, 0, 1, 0, 0, .want_creep = true},
        {"0.3% a commit", 0.003, 0, 1, 0, 0, .want_creep = true},
        {"a slow fall", -0.01, 0, 1, 0, 0, .want_creep = false},
        {"creep and a step", 0.01, 25, 1.5, 0, 1, .want_creep = true},
        {"creep that was mended", 0.01, 50, 0.7, 0, 1, .want_creep = false},
        {"noise", 0, 0, 1, 0.03, 0, .want_creep = false},
        {"a step in noise", 0, 25, 1.5, 0.02, 1, .want_creep = false},
        {"creep in noise", 0.01, 0, 1, 0.01, 0, .want_creep = true},
        {"seeds that matter little", 0, 0, 1, 0.005, 0, false, true, 0},
        {"seeds that matter much", 0, 0, 1, 0.1, 0, false, true, 0},
        {"one seed in five doubles it", 0, 0, 1, 0.001, 0, false, true, 0.2},
        {"one seed in two doubles it", 0, 0, 1, 0.001, 0, false, true, 0.5},
        {"a step across seeds", 0, 25, 1.5, 0.01, 1, false, true, 0},
        {"creep across seeds", 0.01, 0, 1, 0.015, 0, true, true, 0},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(shapes); i++) {
        int wrong = 0;
        for (uint64_t seed = 1; seed <= 100; seed++)
            wrong += !is_read_rightly(&shapes[i], seed);
        if (wrong > (shapes[i].noise > 0 ? 2 : 0))
            fail_msg("%s: misread %d times of 100", shapes[i].name, wrong);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_and_creep_are_told_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
