#include "harness/judge/trend/tests/shapes.h"

#include <math.h>
#include <string.h>

#define EACH_POINT(point) PLIM_VEC_EACH(struct plim_point, point, canvas->points)

/* Every sound shape is about this tall, in bytes. */
static const double height = 1e6;

static double between(struct plim_canvas *canvas, double low, double high)
{
    return low + (high - low) * plim_random_unit(&canvas->random);
}

double plim_canvas_scale(struct plim_canvas *canvas, double low, double high)
{
    return exp(between(canvas, log(low), log(high)));
}

static double exponential(struct plim_canvas *canvas)
{
    return -log1p(-between(canvas, 0, 1));
}

static double normal(struct plim_canvas *canvas)
{
    const double radius = sqrt(2 * exponential(canvas));
    return radius * cos(between(canvas, 0, 2 * M_PI));
}

static double round_before(const struct plim_canvas *canvas, const struct plim_point *point)
{
    return point == canvas->points->items ? point->ops : point->ops - point[-1].ops;
}

static void lay_rounds(struct plim_canvas *canvas, double from, double to, size_t rounds)
{
    for (size_t i = 1; i <= rounds; i++) {
        const double shift = canvas->extended && i < rounds ? between(canvas, -0.4, 0.4) : 0;
        const double ops =
            i < rounds ? from + (to - from) * ((double)i + shift) / (double)rounds : to;
        *PLIM_VEC_PUSH(canvas->points) = (struct plim_point){ops, ops, 0};
    }
}

struct plim_canvas plim_canvas_make(struct plim_points *points, uint64_t seed, bool extended)
{
    struct plim_canvas canvas = {{seed}, points, extended ? 5 : 0.8, 0, extended};
    const size_t rounds = extended ? 128 : 60 + plim_random_below(&canvas.random, 61);
    canvas.round = 1 / (double)rounds;
    lay_rounds(&canvas, 0, 1, rounds);
    for (int length = 1; extended && length < 8; length *= 2)
        lay_rounds(&canvas, length, 2 * length, 64);
    return canvas;
}

/* Ornstein and Uhlenbeck's process, which forgets its past in the time `memory`. */
static void add_correlated(struct plim_canvas *canvas, double size, double memory)
{
    double state = normal(canvas);
    EACH_POINT(point)
    {
        const double kept = exp(-round_before(canvas, point) / memory);
        state = kept * state + sqrt(1 - kept * kept) * normal(canvas);
        point->value += size * state;
    }
}

static void add_sawtooth(struct plim_canvas *canvas, double size, double period, double unrest)
{
    double start = -between(canvas, 0, period);
    double length = period;
    EACH_POINT(point)
    {
        while (point->ops >= start + length) {
            start += length;
            length = period * (1 + between(canvas, -unrest, unrest));
        }
        point->value += size * (point->ops - start) / period;
    }
}

void plim_canvas_add_noise(struct plim_canvas *canvas, double most)
{
    const double size = plim_canvas_scale(canvas, most / 100, most);
    switch (plim_random_below(&canvas->random, 4)) {
    case 0:
        add_correlated(canvas, size, 1e-9);
        break;
    case 1:
        add_correlated(canvas, size, plim_canvas_scale(canvas, 0.005, 0.03));
        break;
    case 2:
        EACH_POINT(point)
        point->value += between(canvas, 0, 1) < 0.1 ? size * exponential(canvas) : 0;
        break;
    default:
        break;
    }
}

static void flat(struct plim_canvas *canvas)
{
    (void)canvas;
}

static void warm_up(struct plim_canvas *canvas)
{
    const double constant = plim_canvas_scale(canvas, 0.01, canvas->latest / 4);
    EACH_POINT(point)
    point->value += height * -expm1(-point->ops / constant);
}

/* A cache that fills, with a table that doubles as it does. */
static void filling_cache(struct plim_canvas *canvas)
{
    const double full = plim_canvas_scale(canvas, 0.05, canvas->latest);
    const double table = between(canvas, 0, 0.3);
    const double phase = between(canvas, 1, 2);
    EACH_POINT(point)
    {
        const double filled = fmin(point->ops / full, 1);
        point->value += height * (filled + table * exp2(ceil(log2(filled * phase))) / phase);
    }
}

static void one_off_steps(struct plim_canvas *canvas)
{
    for (uint64_t steps = 1 + plim_random_below(&canvas->random, 3); steps > 0; steps--) {
        const double when = between(canvas, 0, 1);
        const double size = plim_canvas_scale(canvas, height / 30, height);
        EACH_POINT(point)
        point->value += point->ops > when ? size : 0;
    }
}

static void sawtooth(struct plim_canvas *canvas)
{
    add_sawtooth(canvas, height, plim_canvas_scale(canvas, 0.02, 0.25), between(canvas, 0, 0.3));
}

/* At even intervals this shows as a slow sawtooth, with up to a third of the run to a tooth. */
static void beating_sawtooth(struct plim_canvas *canvas)
{
    const double least = canvas->extended ? 0.001 : 3 * canvas->round;
    const double offset = plim_canvas_scale(canvas, least, 0.2);
    const double sign = between(canvas, 0, 1) < 0.5 ? -1 : 1;
    add_sawtooth(canvas, height, canvas->round * (1 + sign * offset), 0);
}

/* Reflected at both ends of its range, which it crosses in the time `crossing`. */
static void bounded_walk(struct plim_canvas *canvas)
{
    const double crossing = plim_canvas_scale(canvas, 0.02, 0.5);
    double free_walk = between(canvas, 0, 1);
    EACH_POINT(point)
    {
        free_walk += sqrt(round_before(canvas, point) / crossing) * normal(canvas);
        point->value += height * fabs(remainder(free_walk, 2));
    }
}

static void recovering_burst(struct plim_canvas *canvas)
{
    const double rise = between(canvas, 0.02, 0.25);
    const double fall = between(canvas, 0.01, 0.2);
    const double peak = between(canvas, rise, 0.95 - fall);
    EACH_POINT(point)
    {
        const double away =
            point->ops < peak ? (peak - point->ops) / rise : (point->ops - peak) / fall;
        point->value += height * fmax(1 - away, 0);
    }
}

static void correlated_noise(struct plim_canvas *canvas)
{
    add_correlated(canvas, height / 4, plim_canvas_scale(canvas, 0.003, 0.06));
}

static void queue_depth(struct plim_canvas *canvas)
{
    const double mean = plim_canvas_scale(canvas, 0.1, 10);
    EACH_POINT(point)
    {
        const double spike = between(canvas, 0, 1) < 0.02 ? 20 : 1;
        point->value += height / 10 * floor(spike * mean * exponential(canvas));
    }
}

/* A table that doubles when it is full and halves when it is a quarter full. */
static void breathing_table(struct plim_canvas *canvas)
{
    const double memory = plim_canvas_scale(canvas, 0.003, 0.05);
    const double swing = between(canvas, 0.2, 0.8);
    double state = 0;
    double capacity = between(canvas, 1, 2);
    EACH_POINT(point)
    {
        const double kept = exp(-round_before(canvas, point) / memory);
        state = kept * state + sqrt(1 - kept * kept) * normal(canvas);
        const double depth = exp(swing * state);
        while (depth > capacity || depth < capacity / 4)
            capacity *= depth > capacity ? 2 : 0.5;
        point->value += height / 4 * capacity;
    }
}

/* Several tables that never shrink, each sized for the record depth of its queue. */
static void record_depths(struct plim_canvas *canvas)
{
    for (uint64_t tables = 1 + plim_random_below(&canvas->random, 5); tables > 0; tables--) {
        const double mean = plim_canvas_scale(canvas, 1, 30);
        double record = 1;
        EACH_POINT(point)
        {
            const double chances = 100 * round_before(canvas, point) / canvas->round;
            record = fmax(record, mean * (log(chances) - log(exponential(canvas))));
            point->value += height / 256 * exp2(ceil(log2(record)));
        }
    }
}

/* Slots that are overwritten at random with blocks of any size: all but 1% or less are full at the
 * end. */
static void random_slots(struct plim_canvas *canvas)
{
    const double constant = between(canvas, 0.14, 0.26) * canvas->latest;
    const double slots = plim_canvas_scale(canvas, 300, 100000);
    add_correlated(canvas, height / sqrt(3 * slots), constant);
    EACH_POINT(point)
    point->value += height * -expm1(-point->ops / constant);
}

/* A cache that takes its memory in slabs, at an even pace or ever more slowly, until it is full. */
static void slab_cache(struct plim_canvas *canvas)
{
    const double full = plim_canvas_scale(canvas, 0.05, 0.75 * canvas->latest);
    const double count = round(plim_canvas_scale(canvas, 4, 64));
    const bool slows = between(canvas, 0, 1) < 0.5;
    EACH_POINT(point)
    {
        const double filled = slows ? -expm1(-point->ops / full * log(count)) : point->ops / full;
        point->value += height * ceil(count * fmin(filled, 1)) / count;
    }
}

const struct plim_sound_shape plim_sound_shapes[] = {
    {"flat", flat, true},
    {"warm-up", warm_up, false},
    {"filling cache", filling_cache, false},
    {"one-off steps", one_off_steps, false},
    {"sawtooth", sawtooth, true},
    {"sawtooth near the round", beating_sawtooth, true},
    {"bounded walk", bounded_walk, false},
    {"burst that recovers", recovering_burst, false},
    {"correlated noise", correlated_noise, true},
    {"queue depth", queue_depth, true},
    {"table that breathes", breathing_table, true},
    {"record depths", record_depths, true},
    {"nearly full cache", random_slots, false},
    {"cache of slabs", slab_cache, false},
};
const size_t plim_sound_shape_count = PLIM_LEN(plim_sound_shapes);

static void linear(struct plim_canvas *canvas)
{
    EACH_POINT(point)
    point->value += point->ops;
}

static void late_start(struct plim_canvas *canvas)
{
    const double start = between(canvas, 0.3, 0.7);
    EACH_POINT(point)
    point->value += fmax(point->ops - start, 0);
}

/* While it is copied, which takes the time `copying`, the old array is live beside the new. */
static void add_array(struct plim_canvas *canvas, double size, double copying)
{
    const double factor = between(canvas, 0, 1) < 0.7 ? 2 : 1.5;
    const double phase = between(canvas, 1, factor);
    EACH_POINT(point)
    {
        const double capacity = pow(factor, ceil(log(point->ops * phase) / log(factor))) / phase;
        const double old = capacity / factor;
        point->value += size * (capacity + (point->ops - old < copying * fmin(old, 1) ? old : 0));
    }
}

static void doubling_array(struct plim_canvas *canvas)
{
    add_array(canvas, 1, 0);
}

static void copied_array(struct plim_canvas *canvas)
{
    add_array(canvas, 1, between(canvas, 0.01, 0.2));
}

static void growing_map(struct plim_canvas *canvas)
{
    linear(canvas);
    add_array(canvas, between(canvas, 0.05, 1), 0);
}

static void slabs(struct plim_canvas *canvas)
{
    const double count = plim_canvas_scale(canvas, 3, 50);
    const double phase = between(canvas, 0, 1);
    EACH_POINT(point)
    point->value += floor(point->ops * count + phase);
}

/* Poisson's process, whose events differ in size by up to the factor `variety`. */
static void add_events(struct plim_canvas *canvas, double per_run, double variety)
{
    double next = exponential(canvas) / per_run;
    double leaked = 0;
    EACH_POINT(point)
    {
        while (next <= point->ops) {
            leaked += plim_canvas_scale(canvas, 1, variety);
            next += exponential(canvas) / per_run;
        }
        point->value += leaked;
    }
}

static void rare_path(struct plim_canvas *canvas)
{
    add_events(canvas, plim_canvas_scale(canvas, 12, 300), 1);
}

static void lumps(struct plim_canvas *canvas)
{
    const double variety = between(canvas, 0, 1) < 0.5 ? 1 : 3;
    add_events(canvas, plim_canvas_scale(canvas, 3, 12), variety);
}

/* It grows on five days of seven, by day or around the clock, for one to three weeks. */
static void working_days(struct plim_canvas *canvas)
{
    const double hours = between(canvas, 0, 1) < 0.7 ? between(canvas, 8, 12) : 24;
    /* Without nights, a single week that ends in its weekend is a cache that has filled. */
    const double days = between(canvas, hours < 24 ? 7 : 10, 21);
    const double start = between(canvas, 0, 7);
    EACH_POINT(point)
    {
        const double now = start + days * point->ops;
        const double day = fmin(fmod(now, 7), 5);
        point->value += 5 * floor(now / 7) + floor(day) + fmin(fmod(day, 1) * 24 / hours, 1);
    }
}

static void torn_down(struct plim_canvas *canvas)
{
    const double end = between(canvas, 0.7, 0.98);
    const double freeing = plim_canvas_scale(canvas, 0.005, 0.2);
    EACH_POINT(point)
    point->value += fmin(point->ops, end * fmax(1 - (point->ops - end) / freeing, 0));
}

static void restarted(struct plim_canvas *canvas)
{
    const double restart = between(canvas, 0.1, 0.95);
    EACH_POINT(point)
    point->value += point->ops < restart ? point->ops : point->ops - restart;
}

/* One of two or three tests leaks, and frees its fixture. */
static void one_test(struct plim_canvas *canvas)
{
    const uint64_t tests = 2 + plim_random_below(&canvas->random, 2);
    const double leaking = (double)plim_random_below(&canvas->random, tests);
    EACH_POINT(point)
    {
        const double into = point->ops * (double)tests - leaking;
        point->value += into > 0 && into <= 1 ? into : 0;
    }
}

const struct plim_leak_shape plim_leak_shapes[] = {
    {"linear", linear, false},
    {"late start", late_start, false},
    {"doubling array", doubling_array, false},
    {"array seen in its copy", copied_array, false},
    {"growing map", growing_map, false},
    {"slabs or chunks", slabs, false},
    {"rare error path", rare_path, false},
    {"a few lumps", lumps, false},
    {"working days", working_days, false},
    {"torn down", torn_down, true},
    {"restarted", restarted, true},
    {"one test of several", one_test, true},
};
const size_t plim_leak_shape_count = PLIM_LEN(plim_leak_shapes);

const struct plim_leak_shape *plim_leak_shape_named(const char *name)
{
    for (size_t i = 0; i < plim_leak_shape_count; i++) {
        if (strcmp(plim_leak_shapes[i].name, name) == 0)
            return &plim_leak_shapes[i];
    }
    return NULL;
}
