/*
 * A series is looked at in several views: the whole run after warm-up, its last half and its last
 * quarter, each in coarse and fine windows, by floor, mean and ceiling. It grows if some view rises
 * beyond doubt and goes on rising, or if it climbs a regular flight of stairs. Every test is in
 * units of the series' own noise, so nothing depends on its scale.
 */
#include "harness/judge/trend.h"

#include "harness/judge/rate.h"
#include "harness/judge/rise.h"
#include "harness/judge/stairs.h"

#include <math.h>

/* Scores, in standard deviations. bench/accuracy.c measures the error rates that they give. */
static const double growing_score = 3.4;
static const double unclear_score = 3.1;
static const double doubtful_score = 2.3;

struct reading {
    enum plim_course course;
    const char *doubt;
    size_t begin; /* the cell from which it rises */
    bool stopped; /* it rose beyond doubt, and has stopped */
};

static struct reading read_view(const struct plim_curve *curve, struct plim_view view,
                                double sample_period)
{
    struct reading reading = {PLIM_COURSE_LEVEL, NULL, view.begin, false};
    const struct plim_rise rise = plim_rise_measure(curve, view, sample_period);
    if (rise.score < doubtful_score)
        return reading;
    const enum plim_outlook outlook = plim_rise_outlook(curve, view, rise.rate);
    reading.course = PLIM_COURSE_DOUBTFUL;
    if (rise.score < unclear_score || outlook == PLIM_OUTLOOK_ENDS ||
        outlook == PLIM_OUTLOOK_REPEATS)
        return reading;

    reading.course = PLIM_COURSE_UNCLEAR;
    if (outlook == PLIM_OUTLOOK_SLOWS)
        reading.doubt = "is still rising, but ever more slowly";
    else if (outlook == PLIM_OUTLOOK_PAUSED)
        reading.doubt = "rose until just before the end";
    else if (rise.score < growing_score)
        reading.doubt = "rises, but by little more than its noise";
    else
        reading.course = PLIM_COURSE_GROWING;
    return reading;
}

static struct reading read_stretch(const struct plim_curve *curve, size_t begin,
                                   double sample_period)
{
    static const size_t windows[] = {6, 10, 16};
    const size_t cells = curve->count - begin;
    struct reading worst = {.course = PLIM_COURSE_LEVEL};
    for (size_t i = 0; i < PLIM_LEN(windows) && cells >= PLIM_TREND_LEAST_POINTS - 1; i++) {
        for (enum plim_edge edge = PLIM_EDGE_FLOOR; edge <= PLIM_EDGE_CEILING; edge++) {
            const struct plim_view view = {begin, windows[i], edge};
            const struct reading reading = read_view(curve, view, sample_period);
            worst = reading.course > worst.course ? reading : worst;
        }
        if (windows[i] >= cells)
            break;
    }
    return worst;
}

static enum plim_course course_of_stairs(const struct plim_stairs *stairs)
{
    if (stairs->regular >= 4)
        return PLIM_COURSE_GROWING;
    const bool may_recur = stairs->regular >= 2 || stairs->steps >= 3;
    return may_recur && stairs->last > 0.45 ? PLIM_COURSE_DOUBTFUL : PLIM_COURSE_LEVEL;
}

static struct reading read_views(const struct plim_curve *curve, double sample_period)
{
    /* The last half comes first: where it will do, it gives the rate that is freest of warm-up. */
    static const double stretches[] = {0.5, 0.125, 0.75};
    struct reading worst = {.course = PLIM_COURSE_LEVEL};
    for (size_t i = 0; i < PLIM_LEN(stretches) && worst.course < PLIM_COURSE_GROWING; i++) {
        const struct reading reading =
            read_stretch(curve, plim_curve_at(curve, stretches[i]), sample_period);
        worst = reading.course > worst.course ? reading : worst;
    }
    return worst;
}

static bool ever_rises(const struct plim_curve *curve)
{
    for (size_t i = plim_curve_at(curve, 0.125) + 1; i < curve->count; i++) {
        if (curve->cells[i].mean > curve->cells[i - 1].mean)
            return true;
    }
    return false;
}

/* Fills in the course and the doubt, and gives the line of the trend. */
static struct plim_line follow(const struct plim_curve *curve, double sample_period,
                               struct plim_trend *trend)
{
    trend->course = PLIM_COURSE_LEVEL;
    if (!ever_rises(curve))
        return plim_rate_of_drift(curve);
    const struct reading reading = read_views(curve, sample_period);
    const struct plim_stairs stairs = plim_stairs_find(curve);
    /* Each sample of a sampled series is a step of its own. */
    const bool tall = stairs.line.slope * plim_curve_span(curve) > 16 * sample_period;
    const enum plim_course stepwise =
        tall || sample_period <= 0 ? course_of_stairs(&stairs) : PLIM_COURSE_LEVEL;
    trend->course = stepwise > reading.course ? stepwise : reading.course;
    trend->doubt = trend->course == PLIM_COURSE_UNCLEAR ? reading.doubt : NULL;
    if (stepwise == PLIM_COURSE_GROWING &&
        (reading.course < PLIM_COURSE_GROWING || stairs.regular >= stairs.steps))
        return stairs.line;
    if (reading.course >= PLIM_COURSE_UNCLEAR)
        return plim_rate_of_growth(curve, reading.begin);
    return plim_rate_of_drift(curve);
}

static bool is_raised(const struct plim_curve *curve)
{
    const size_t early = plim_curve_at(curve, 0.25);
    const size_t middle = plim_curve_at(curve, 0.5);
    const size_t late = plim_curve_at(curve, 0.75);
    return plim_curve_edge(curve, late, curve->count, PLIM_EDGE_FLOOR).y >
           plim_curve_edge(curve, early, middle + 1, PLIM_EDGE_CEILING).y;
}

/* Over the stretch of the trend; NAN if either is unknown. */
static double ops_per_second(const struct plim_points *points, double from_ops)
{
    const struct plim_point *first = points->items;
    const struct plim_point *last = &points->items[points->count - 1];
    while (first + 1 < last && first->ops < from_ops)
        first++;
    return last->seconds > first->seconds
               ? (last->ops - first->ops) / (last->seconds - first->seconds)
               : NAN;
}

struct plim_trend plim_trend_of(const struct plim_points *points, double sample_period)
{
    struct plim_curve curve;
    plim_curve_init(&curve, points);
    struct plim_trend trend = {
        PLIM_COURSE_TOO_SHORT, NULL, false, curve.axis, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
    };
    if (curve.count < PLIM_TREND_LEAST_POINTS)
        return trend;
    const struct plim_line line = follow(&curve, sample_period, &trend);
    trend.raised = is_raised(&curve);
    trend.rate = line.slope;
    trend.from = line.through.x;
    trend.level = line.through.y;
    trend.span = plim_curve_span(&curve);
    trend.to = curve.origin + trend.span;
    if (curve.axis == PLIM_AXIS_OPS) {
        trend.per_op = trend.rate;
        trend.per_second = trend.rate * ops_per_second(points, trend.from);
    } else if (curve.axis == PLIM_AXIS_SECONDS) {
        trend.per_second = trend.rate;
    }
    return trend;
}

static bool would_be_seen(const struct plim_curve *curve, double sample_period, double rate)
{
    struct plim_curve leaking = *curve;
    for (struct plim_cell *cell = leaking.cells; cell < leaking.cells + leaking.count; cell++) {
        const double leaked = rate * (cell->x - curve->origin);
        cell->low += leaked;
        cell->mean += leaked;
        cell->high += leaked;
    }
    return read_views(&leaking, sample_period).course == PLIM_COURSE_GROWING;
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

/*
 * Found by trial: leaks are added to the series itself until the smallest that is caught is known.
 * The margin covers other draws of the same noise, and a leak that comes in whole blocks at random.
 */
double plim_trend_sensitivity(const struct plim_series *series)
{
    struct plim_curve curve;
    plim_curve_init(&curve, &series->points);
    if (curve.count < PLIM_TREND_LEAST_POINTS || curve.axis == PLIM_AXIS_SAMPLES)
        return NAN;
    const double span = plim_curve_span(&curve);
    const double range = plim_curve_edge(&curve, 0, curve.count, PLIM_EDGE_CEILING).y -
                         plim_curve_edge(&curve, 0, curve.count, PLIM_EDGE_FLOOR).y;
    double missed = 16 * grain(series, &curve) / span;
    double seen = missed + 256 * (range + series->sample_period) / span;
    if (would_be_seen(&curve, series->sample_period, missed))
        seen = missed;
    while (seen > 1.1 * missed) {
        const double rate = sqrt(seen) * sqrt(missed);
        *(would_be_seen(&curve, series->sample_period, rate) ? &seen : &missed) = rate;
    }
    const struct plim_track late =
        plim_curve_track(&curve, plim_curve_at(&curve, 0.5), curve.count, 12, PLIM_EDGE_FLOOR);
    double rates[PLIM_MARK_LIMIT];
    for (size_t k = 1; k < late.count; k++)
        rates[k - 1] =
            (late.marks[k].y - late.marks[k - 1].y) / (late.marks[k].x - late.marks[k - 1].x);
    return 2 * seen + fmax(plim_median(rates, late.count - 1), 0);
}
