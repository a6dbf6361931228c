#include "harness/judge/trend/tests/trials.h"

#include "harness/judge/judge.h"

#include <math.h>
#include <stdlib.h>

static const double nominal_ops = 100000;
static const double base_bytes = 5e7;
static const double most_noise = 5e4;

/* Replaces the series `name` by the first `length` nominal runs of a drawing, in whole bytes. */
static void record(struct plim_result *result, const char *name, const struct plim_points *drawn,
                   double length)
{
    struct plim_series *series = plim_recording_series(&result->recording, name, PLIM_UNIT_BYTES);
    series->points.count = 0;
    PLIM_VEC_EACH(const struct plim_point, point, drawn) {
        if (point->ops <= length)
            *PLIM_VEC_PUSH(&series->points) = (struct plim_point){
                round(point->ops * nominal_ops), point->seconds, round(base_bytes + point->value)};
    }
}

static void write_worst_series(FILE *out, const struct plim_result *result)
{
    const struct plim_judgement *worst = result->judgements.items;
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements)
        worst = judgement->verdict > worst->verdict ? judgement : worst;
    fputs("ops,bytes\n", out);
    PLIM_VEC_EACH(const struct plim_point, point,
                  &result->recording.series.items[worst->series].points)
        fprintf(out, "%.0f,%.0f\n", point->ops, point->value);
}

/* Returns the sensitivity of the first series, in bytes per nominal run. */
static double judge(struct plim_trial *trial, const struct plim_points *drawn, size_t count,
                    FILE *dump)
{
    const struct plim_config no_rules = {0};
    const double longest = drawn->items[drawn->count - 1].ops;
    struct plim_result result;
    plim_result_init(&result, "trial");
    trial->length = 0.5;
    do {
        trial->length *= 2;
        for (size_t i = 0; i < count; i++) {
            char name[32];
            snprintf(name, sizeof name, "series%zu", i);
            record(&result, name, &drawn[i], trial->length);
        }
        plim_judge(&result, &no_rules);
    } while (trial->length < longest && plim_judge_wants_longer(&result));

    if (dump != NULL)
        write_worst_series(dump, &result);
    trial->verdict = result.verdict;
    const double sensitivity = result.judgements.items[0].sensitivity * nominal_ops;
    plim_result_fini(&result);
    return sensitivity;
}

static size_t draw_sound(struct plim_canvas *canvas, bool typical)
{
    size_t shape;
    do
        shape = plim_random_below(&canvas->random, plim_sound_shape_count);
    while (typical && !plim_sound_shapes[shape].typical);
    plim_sound_shapes[shape].draw(canvas);
    plim_canvas_add_noise(canvas, most_noise);
    return shape;
}

struct plim_trial plim_trial_sound(uint64_t seed, bool extended, FILE *dump)
{
    struct plim_points points = {0};
    struct plim_canvas canvas = plim_canvas_make(&points, seed, extended);
    struct plim_trial trial = {.sound = draw_sound(&canvas, false)};
    judge(&trial, &points, 1, dump);
    free(points.items);
    return trial;
}

struct plim_trial plim_trial_leak(uint64_t seed, bool extended, FILE *dump)
{
    struct plim_points points = {0};
    struct plim_canvas canvas = plim_canvas_make(&points, seed, extended);
    struct plim_trial trial = {.sound = draw_sound(&canvas, false)};
    const double sensitivity = judge(&trial, &points, 1, NULL);
    trial.leak = plim_random_below(&canvas.random, plim_leak_shape_count);
    trial.excess = plim_canvas_scale(&canvas, 1, 100);
    plim_leak_shapes[trial.leak].draw(&canvas, trial.excess * sensitivity);
    const double stated = judge(&trial, &points, 1, dump);
    trial.disclosed = trial.verdict == PLIM_STEADY && stated >= trial.excess * sensitivity;
    free(points.items);
    return trial;
}

struct plim_trial plim_trial_run(uint64_t seed, FILE *dump)
{
    struct plim_random random = {seed};
    const size_t count = 20 + plim_random_below(&random, 61);
    struct plim_points *drawn = plim_calloc(count, sizeof *drawn);
    for (size_t i = 0; i < count; i++) {
        struct plim_canvas canvas = plim_canvas_make(&drawn[i], plim_random_next(&random), true);
        draw_sound(&canvas, true);
    }
    struct plim_trial trial = {0};
    judge(&trial, drawn, count, dump);
    for (size_t i = 0; i < count; i++)
        free(drawn[i].items);
    free(drawn);
    return trial;
}

void plim_tally_add(struct plim_tally *tally, const struct plim_trial *trial)
{
    tally->trials++;
    tally->steady += trial->verdict == PLIM_STEADY;
    tally->inconclusive += trial->verdict == PLIM_INCONCLUSIVE;
    tally->growing += trial->verdict == PLIM_GROWING;
    tally->disclosed += trial->disclosed;
    tally->lengthened += trial->length > 1;
}
