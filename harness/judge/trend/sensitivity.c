/* The smallest leak that a series would have shown. */
#include "harness/judge/trend/views.h"

#include <math.h>

static bool would_be_seen(const struct plim_curve *curve, struct plim_caution caution, double rate)
{
    struct plim_curve leaking = *curve;
    for (struct plim_cell *cell = leaking.cells; cell < leaking.cells + leaking.count; cell++) {
        const double leaked = rate * (cell->x - curve->origin);
        cell->low += leaked;
        cell->mean += leaked;
        cell->high += leaked;
    }
    return plim_views_read_from(&leaking, 0.5, caution).course == PLIM_COURSE_GROWING ||
           plim_views_read_from(&leaking, 0.125, caution).course == PLIM_COURSE_GROWING ||
           plim_views_read_samples(&leaking, caution).course == PLIM_COURSE_GROWING;
}

/* The least that a series can leak at a time: one of a count, or malloc's smallest block. */
static double grain(const struct plim_series *series, const struct plim_curve *curve)
{
    double least = series->unit == PLIM_UNIT_BYTES ? 8 : 1;
    PLIM_VEC_EACH(const struct plim_point, point, &series->points) {
        if (point->value != floor(point->value) && isfinite(point->value))
            return fmin(least, 1e-6 * fabs(curve->cells[0].high) + 1e-9);
    }
    return least;
}

/* The rate at which the level rose from the middle of the run to its end, by whatever means. */
static double passed_growth(const struct plim_curve *curve)
{
    const size_t middle = plim_curve_at(curve, 0.5);
    const struct plim_mark early =
        plim_curve_edge(curve, plim_curve_at(curve, 0.375), middle + 1, PLIM_EDGE_MEAN);
    const struct plim_mark late =
        plim_curve_edge(curve, plim_curve_at(curve, 0.875), curve->count, PLIM_EDGE_MEAN);
    return late.y > early.y ? (late.y - early.y) / (late.x - early.x) : 0;
}

/* How far the last half dips below its usual level: a longer run may dip where this one did not. */
static double dips(const struct plim_curve *curve)
{
    const size_t middle = plim_curve_at(curve, 0.5);
    const size_t count = curve->count - middle;
    double lows[PLIM_CELL_LIMIT];
    for (size_t i = 0; i < count; i++)
        lows[i] = curve->cells[middle + i].low;
    const double usual = plim_median(lows, count);
    return usual - plim_curve_edge(curve, middle, curve->count, PLIM_EDGE_FLOOR).y;
}

/*
 * Found by trial: leaks are added to the series itself until the smallest that is caught is known.
 * The margin covers other draws of the same noise, and a leak that comes in whole blocks at random.
 */
double plim_trend_sensitivity(const struct plim_series *series, struct plim_caution caution,
                              const struct plim_trend *trend)
{
    struct plim_curve curve;
    plim_curve_init(&curve, &series->points);
    const bool growing = trend->course == PLIM_COURSE_GROWING;
    const double own = growing ? trend->rate : 0;
    const double range = plim_curve_edge(&curve, 0, curve.count, PLIM_EDGE_CEILING).y -
                         plim_curve_edge(&curve, 0, curve.count, PLIM_EDGE_FLOOR).y;
    double missed = 16 * grain(series, &curve) / trend->span;
    double seen = missed + 256 * (range + series->sample_period) / trend->span;
    if (would_be_seen(&curve, caution, missed - own))
        seen = missed;
    for (int trial = 0; trial < 16 && seen > 1.1 * missed; trial++) {
        const double rate = sqrt(seen) * sqrt(missed);
        if (would_be_seen(&curve, caution, rate - own))
            seen = rate;
        else
            missed = rate;
    }
    /* A rise that passed as a one-off may be the first step of a leak that comes in tall ones. */
    return growing ? fmin(2 * seen, own)
                   : fmax(2 * seen, dips(&curve) / trend->span) + passed_growth(&curve);
}
