/*
 * A series is looked at in several views: the whole run after warm-up, its last half and its last
 * quarter, each in coarse and fine windows, by floor, mean and ceiling. It grows if some view rises
 * beyond doubt and goes on rising, or if it climbs a regular flight of stairs. Every test is in
 * units of the series' own noise, so nothing depends on its scale.
 */
#include "harness/judge/trend.h"

#include "harness/judge/rate.h"
#include "harness/judge/rise.h"
#include "harness/judge/sampled.h"
#include "harness/judge/stairs.h"

#include <math.h>
#include <string.h>

/* Scores, in standard deviations. bench/accuracy.c measures the error rates that they give. */
static const double growing_score = 3.4;
static const double unclear_score = 3.1;
static const double doubtful_score = 2.3;
static const double growing_chance = 0.003; /* of stairs */

struct reading {
    enum plim_course course;
    const char *doubt;
    size_t begin; /* the cell from which it rises */
    double vote;  /* its score: positive if the rise goes on, negative if it ends */
};

static double tests_of(struct plim_caution caution)
{
    return caution.tests > 1 ? (double)caution.tests : 1;
}

/* Bonferroni's correction: the score that chance passes `tests` times less often. */
static double raised_for(double score, double tests)
{
    return sqrt(score * score + 2 * log(tests));
}

static struct reading read_score(double score, size_t begin, struct plim_caution caution)
{
    const double tests = tests_of(caution);
    struct reading reading = {.course = PLIM_COURSE_LEVEL, .begin = begin};
    if (score >= raised_for(growing_score, tests)) {
        reading.course = PLIM_COURSE_GROWING;
    } else if (score >= raised_for(unclear_score, tests)) {
        reading.course = PLIM_COURSE_UNCLEAR;
        reading.doubt = "rises, but by little more than its noise";
    } else if (score >= raised_for(doubtful_score, sqrt(tests))) {
        reading.course = PLIM_COURSE_DOUBTFUL;
    }
    return reading;
}

static struct reading read_view(const struct plim_curve *curve, const struct plim_view *view,
                                struct plim_caution caution)
{
    const struct plim_rise rise = plim_rise_measure(curve, view, caution.sample_period);
    struct reading reading = read_score(rise.score, view->begin, caution);
    if (reading.course == PLIM_COURSE_LEVEL)
        return reading;
    const enum plim_outlook outlook = plim_rise_outlook(curve, view, rise.rate);
    if (outlook == PLIM_OUTLOOK_GOES_ON || outlook == PLIM_OUTLOOK_ENDS)
        reading.vote =
            fmin(rise.score, 2 * growing_score) * (outlook == PLIM_OUTLOOK_ENDS ? -1 : 1);
    if (outlook == PLIM_OUTLOOK_ENDS || outlook == PLIM_OUTLOOK_REPEATS) {
        reading.course = PLIM_COURSE_DOUBTFUL;
    } else if (outlook != PLIM_OUTLOOK_GOES_ON && reading.course >= PLIM_COURSE_UNCLEAR) {
        reading.course = PLIM_COURSE_UNCLEAR;
        reading.doubt = outlook == PLIM_OUTLOOK_SLOWS ? "is still rising, but ever more slowly"
                                                      : "rose until just before the end";
    }
    return reading;
}

static struct reading read_samples(const struct plim_curve *curve, struct plim_caution caution)
{
    const double period = caution.sample_period;
    return read_score(period > 0 ? plim_sampled_rise(curve, period).score : 0, 0, caution);
}

static struct reading read_stretch(const struct plim_curve *curve, double from,
                                   struct plim_caution caution)
{
    enum {
        TEETH = 0
    };
    static const size_t windows[] = {TEETH, 6, 10, 16};
    struct plim_view view = {.begin = plim_curve_at(curve, from)};
    struct reading worst = {.course = PLIM_COURSE_LEVEL};
    double votes = 0;
    for (size_t i = 0; i < PLIM_LEN(windows); i++) {
        for (view.edge = PLIM_EDGE_FLOOR; view.edge <= PLIM_EDGE_CEILING; view.edge++) {
            if (windows[i] == TEETH && view.edge == PLIM_EDGE_MEAN)
                continue;
            view.track =
                windows[i] == TEETH
                    ? plim_curve_teeth(curve, view.begin, curve->count, view.edge)
                    : plim_curve_track(curve, view.begin, curve->count, windows[i], view.edge);
            if (view.track.count < PLIM_VIEW_LEAST_MARKS)
                continue;
            plim_track_despike(&view.track);
            const struct reading reading = read_view(curve, &view, caution);
            worst = reading.course > worst.course ? reading : worst;
            votes += reading.vote;
        }
    }
    /* Noise can hide the end of a rise from one view, but seldom from most. */
    if (votes < 0)
        worst.course = PLIM_COURSE_DOUBTFUL;
    return worst;
}

static enum plim_course course_of_stairs(const struct plim_stairs *stairs, double tests)
{
    if (stairs->chance * tests < growing_chance)
        return PLIM_COURSE_GROWING;
    if (stairs->chance * tests < 3 * growing_chance)
        return PLIM_COURSE_UNCLEAR;
    const bool may_recur = stairs->late_steps >= (tests > 1 ? 2 : 1) || stairs->chance < 0.2;
    return may_recur ? PLIM_COURSE_DOUBTFUL : PLIM_COURSE_LEVEL;
}

static struct reading read_views(const struct plim_curve *curve, struct plim_caution caution)
{
    /* The last half comes first: where it will do, it gives the rate that is freest of warm-up. */
    static const double stretches[] = {0.5, 0.125, 0.3, 0.75};
    struct reading worst = {.course = PLIM_COURSE_LEVEL};
    for (size_t i = 0; i < PLIM_LEN(stretches) && worst.course < PLIM_COURSE_GROWING; i++) {
        const struct reading reading = read_stretch(curve, stretches[i], caution);
        worst = reading.course > worst.course ? reading : worst;
    }
    const struct reading sampled = read_samples(curve, caution);
    return sampled.course > worst.course ? sampled : worst;
}

/* Whether the last eighth, or the last two, stand clear above all that came since warm-up. */
static bool has_lifted(const struct plim_curve *curve, size_t eighths)
{
    const size_t windows = 6;
    const struct plim_track floors =
        plim_curve_track(curve, plim_curve_at(curve, 0.25), curve->count, windows, PLIM_EDGE_FLOOR);
    if (floors.count < windows)
        return false;
    double low = INFINITY;
    double high = -INFINITY;
    for (size_t k = 0; k < windows - 2; k++) {
        low = fmin(low, floors.marks[k].y);
        high = fmax(high, floors.marks[k].y);
    }
    const double seventh = floors.marks[windows - 2].y;
    const double last = floors.marks[windows - 1].y;
    return last > fmax(high, seventh) + 4 * (high - low) && (eighths == 1 || seventh > high);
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
static struct plim_line follow(const struct plim_curve *curve, struct plim_caution caution,
                               struct plim_trend *trend)
{
    trend->course = PLIM_COURSE_LEVEL;
    if (!ever_rises(curve))
        return plim_rate_of_drift(curve);
    const struct reading reading = read_views(curve, caution);
    const struct plim_stairs stairs = plim_stairs_find(curve);
    /* Each sample of a sampled series is a step of its own. */
    const bool tall = stairs.line.slope * plim_curve_span(curve) > 16 * caution.sample_period;
    const enum plim_course stepwise = tall || caution.sample_period <= 0
                                          ? course_of_stairs(&stairs, tests_of(caution))
                                          : PLIM_COURSE_LEVEL;
    trend->course = stepwise > reading.course ? stepwise : reading.course;
    if (trend->course == PLIM_COURSE_LEVEL && has_lifted(curve, caution.tests > 1 ? 2 : 1))
        trend->course = PLIM_COURSE_DOUBTFUL;
    if (trend->course == PLIM_COURSE_UNCLEAR)
        trend->doubt = reading.course == PLIM_COURSE_UNCLEAR
                           ? reading.doubt
                           : "rises in steps, too few to tell whether they recur";
    if (stepwise >= PLIM_COURSE_UNCLEAR && (reading.course < stepwise || stairs.share > 0.9))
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

struct plim_trend plim_trend_of(const struct plim_points *points, struct plim_caution caution)
{
    struct plim_curve curve;
    plim_curve_init(&curve, points);
    struct plim_trend trend = {
        PLIM_COURSE_TOO_SHORT, NULL, false, curve.axis, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
    };
    if (curve.count < PLIM_TREND_LEAST_POINTS)
        return trend;
    const struct plim_line line = follow(&curve, caution, &trend);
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

struct plim_caution plim_caution_for(const struct plim_recording *recording,
                                     const struct plim_series *series)
{
    struct plim_caution caution = {series->sample_period, 0};
    if (strcmp(series->name, PLIM_HEAP_BYTES) == 0)
        return caution;
    PLIM_VEC_EACH(const struct plim_series, other, &recording->series)
        caution.tests += other->role == series->role && strcmp(other->name, PLIM_HEAP_BYTES) != 0;
    return caution;
}

struct plim_trend plim_trend_of_series(const struct plim_recording *recording,
                                       const struct plim_series *series)
{
    return plim_trend_of(&series->points, plim_caution_for(recording, series));
}

static bool would_be_seen(const struct plim_curve *curve, struct plim_caution caution, double rate)
{
    struct plim_curve leaking = *curve;
    for (struct plim_cell *cell = leaking.cells; cell < leaking.cells + leaking.count; cell++) {
        const double leaked = rate * (cell->x - curve->origin);
        cell->low += leaked;
        cell->mean += leaked;
        cell->high += leaked;
    }
    return read_stretch(&leaking, 0.5, caution).course == PLIM_COURSE_GROWING ||
           read_stretch(&leaking, 0.125, caution).course == PLIM_COURSE_GROWING ||
           read_samples(&leaking, caution).course == PLIM_COURSE_GROWING;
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

/* The rate at which the level rose from the second quarter to the last, by whatever means. */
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
    while (seen > 1.1 * missed) {
        const double rate = sqrt(seen) * sqrt(missed);
        *(would_be_seen(&curve, caution, rate - own) ? &seen : &missed) = rate;
    }
    /* A rise that passed as a one-off may be the first step of a leak that comes in tall ones. */
    return growing ? fmin(2 * seen, own)
                   : fmax(2 * seen, dips(&curve) / trend->span) + passed_growth(&curve);
}
