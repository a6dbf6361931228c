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
        PLIM_VEC_PUSH(&history.points)->value = level * (1 + shape->noise * normal(&random));
    }
    const struct plim_creep creep =
        plim_drift_find(&history, PLIM_HEAP_BYTES, shape->noise * 1e6, 0.02);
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
        {"flat", 0, 0, 1, 0, 0, false},
        {"a step", 0, 25, 1.5, 0, 1, false},
        {"a step down in the last run", 0, RUNS - 1, 0.9, 0, 1, false},
        {"a step within the tolerance", 0, 25, 1.015, 0, 0, false},
        {"1% a commit", 0.01, 0, 1, 0, 0, true},
        {"0.3% a commit", 0.003, 0, 1, 0, 0, true},
        {"a slow fall", -0.01, 0, 1, 0, 0, false},
        {"creep and a step", 0.01, 25, 1.5, 0, 1, true},
        {"creep that was mended", 0.01, 50, 0.7, 0, 1, false},
        {"noise", 0, 0, 1, 0.03, 0, false},
        {"a step in noise", 0, 25, 1.5, 0.02, 1, false},
        {"creep in noise", 0.01, 0, 1, 0.01, 0, true},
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
