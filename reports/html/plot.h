/*
 * What the charts have in common: axes, lines and values on hover. A plot is as wide as its
 * container. Shapes are stretched with it, and text is placed in per cent so that it keeps its
 * size.
 */
#ifndef PLIM_REPORTS_HTML_PLOT_H
#define PLIM_REPORTS_HTML_PLOT_H

#include "reports/wording.h"

#include <stdio.h>

enum plim_scale {
    PLIM_SCALE_COUNT,
    PLIM_SCALE_BYTES,
    PLIM_SCALE_OPS,
    PLIM_SCALE_SECONDS,
    PLIM_SCALE_SAMPLES,
    PLIM_SCALE_RUNS, /* has no ticks */
};

struct plim_plot_axis {
    enum plim_scale scale;
    double low;
    double high;
};

struct plim_plot {
    FILE *out;
    struct plim_plot_axis x;
    struct plim_plot_axis y;
};

struct plim_plot_mark {
    double x;
    double y;
};

/* By rising x. */
struct plim_marks {
    struct plim_plot_mark *items;
    size_t count;
    size_t capacity;
};

enum {
    PLIM_PLOT_HEIGHT = 170 /* pixels, without the labels */
};

enum plim_scale plim_scale_of(enum plim_unit unit);

/* A moment of a run: by operations if they are known, else by time, else by number. */
struct plim_plot_moment {
    enum plim_scale scale;
    double at;
};

struct plim_plot_moment plim_moment_of_point(const struct plim_series *series, size_t point);
struct plim_plot_moment plim_moment_of_snapshot(const struct plim_profile *profile,
                                                const struct plim_snapshot *snapshot);
/* "operation 4,000", "12 min" or "sample 3" */
struct plim_phrase plim_phrase_moment(struct plim_plot_moment moment);

/* Each widens what it is given to take in the values. An axis whose ends are NAN is empty. */
void plim_axis_widen(struct plim_plot_axis *axis, double value);
void plim_plot_fit(struct plim_plot *plot, const struct plim_marks *marks);

/* Widens the y axis to round numbers, and draws the grid. `label` is for a screen reader. */
void plim_plot_begin(struct plim_plot *plot, const char *label);
void plim_plot_end(const struct plim_plot *plot);

double plim_plot_x(const struct plim_plot *plot, double x); /* per cent from the left */
double plim_plot_y(const struct plim_plot *plot, double y); /* pixels from the top */

/* A path, with the given attributes. It keeps the extremes of marks that lie too close to draw. */
void plim_plot_line(const struct plim_plot *plot, const struct plim_marks *marks,
                    const char *attributes);
/* The same, closed along the bottom. */
void plim_plot_area(const struct plim_plot *plot, const struct plim_marks *marks,
                    const char *attributes);

/* Strips that tell values on hover. `describe` writes the escaped text for one of the marks. */
void plim_plot_hover(const struct plim_plot *plot, const struct plim_marks *marks,
                     void (*describe)(FILE *out, size_t mark, const void *context),
                     const void *context);

#endif
