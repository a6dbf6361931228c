/* Seeded series of every shape that the judge must tell apart. */
#ifndef PLIM_JUDGE_TREND_TESTS_SHAPES_H
#define PLIM_JUDGE_TREND_TESTS_SHAPES_H

#include "harness/model/series.h"
#include "harness/util/random.h"

/* A series being drawn. Lengths are in nominal runs: `ops` is 1 at the end of one. */
struct plim_canvas {
    struct plim_random random;
    struct plim_points *points;
    double latest; /* the latest that a one-off event may end, and leave time to see that it did */
    double round;  /* the mean length of a round in the nominal run */
    bool extended; /* it is sampled as `plimsoll run` does, and not at even intervals */
};

/* Each adds its shape to the values that are there. */
struct plim_sound_shape {
    const char *name;
    void (*draw)(struct plim_canvas *canvas);
    bool typical; /* of the gauges and size classes of a sound scenario */
};

struct plim_leak_shape {
    const char *name;
    void (*draw)(struct plim_canvas *canvas); /* at any scale */
    bool ends; /* with its program, so that the run cannot be made longer */
};

extern const struct plim_sound_shape plim_sound_shapes[];
extern const size_t plim_sound_shape_count;
extern const struct plim_leak_shape plim_leak_shapes[];
extern const size_t plim_leak_shape_count;

/* NULL if there is none. */
const struct plim_leak_shape *plim_leak_shape_named(const char *name);

/* Lays out the points, of value 0: 128 uneven rounds and 64 for each doubling, or 60 to 120. */
struct plim_canvas plim_canvas_make(struct plim_points *points, uint64_t seed, bool extended);

/* Adds one of several kinds of noise, or none, of a size below `most`. */
void plim_canvas_add_noise(struct plim_canvas *canvas, double most);

/* Evenly spread over the logarithm. */
double plim_canvas_scale(struct plim_canvas *canvas, double low, double high);

#endif
