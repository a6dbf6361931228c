/* A series grows if it drifts upwards, or if it climbs a regular flight of stairs. */
#include "harness/judge/trend/trend.h"

#include "harness/judge/trend/rate.h"
#include "harness/judge/trend/stairs.h"
#include "harness/judge/trend/views.h"

#include <math.h>
#include <string.h>

static enum plim_course course_of_stairs(const struct plim_stairs *stairs, double span,
                                         struct plim_caution caution)
{
    const double growing_chance = 0.003;
    /* Each sample of a sampled series is a step of its own. */
    if (caution.sample_period > 0 && stairs->line.slope * span < 16 * caution.sample_period)
        return PLIM_COURSE_LEVEL;
    const double chance = stairs->chance * fmax((double)caution.tests, 1);
    if (chance < 3 * growing_chance)
        return chance < growing_chance ? PLIM_COURSE_GROWING : PLIM_COURSE_UNCLEAR;
    const bool may_recur =
        stairs->late_steps >= (caution.tests > 1 ? 2 : 1) || stairs->chance < 0.2;
    return may_recur ? PLIM_COURSE_DOUBTFUL : PLIM_COURSE_LEVEL;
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

/* A few points can prove little, so a series of them does not pass while it climbs by half. */
static bool climbs_unproven(const struct plim_curve *curve)
{
    enum {
        FEW_CELLS = 40
    };
    const struct plim_track thirds = plim_curve_track(curve, 0, curve->count, 3, PLIM_EDGE_MEAN);
    const double first = thirds.marks[0].y;
    const double middle = thirds.marks[1].y;
    const double last = thirds.marks[2].y;
    double tallest = 0;
    for (size_t i = 1; i < curve->count; i++)
        tallest = fmax(tallest, curve->cells[i].mean - curve->cells[i - 1].mean);
    return curve->count <= FEW_CELLS && first > 0 && last > 1.5 * first && middle > first &&
           last - middle > (middle - first) / 2 && tallest < 0.9 * (last - first);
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
    const struct plim_reading reading = plim_views_read(curve, caution);
    const struct plim_stairs stairs = plim_stairs_find(curve);
    const enum plim_course stepwise = course_of_stairs(&stairs, plim_curve_span(curve), caution);
    trend->course = stepwise > reading.course ? stepwise : reading.course;
    if (trend->course == PLIM_COURSE_LEVEL && has_lifted(curve, caution.tests > 1 ? 2 : 1))
        trend->course = PLIM_COURSE_DOUBTFUL;
    if (trend->course == PLIM_COURSE_DOUBTFUL && caution.tests <= 1 && climbs_unproven(curve)) {
        trend->course = PLIM_COURSE_UNCLEAR;
        trend->doubt =
            "has risen by half or more, but too unevenly for so few samples to show a trend";
        return plim_rate_of_growth(curve, 0);
    }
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

/* Whether some last samples came at under two thirds of the mean pace, for long enough to count. */
static bool ends_sparse(const struct plim_points *points)
{
    const size_t last = points->count - 1;
    const double end = points->items[last].seconds;
    const double span = end - points->items[0].seconds;
    for (size_t i = 0; i < last; i++) {
        const double share = (end - points->items[i].seconds) / span;
        if (share > 1.0 / 16 && share > 1.5 * (double)(last - i) / (double)last)
            return true;
    }
    return false;
}

/*
 * Where a sample follows each round of work, slow rounds late in the run flatten a leak against
 * time as if it had stopped. Nothing tells them from a run that was merely sampled less often, so
 * time and the order of the samples must then agree.
 */
static bool samples_contradict(const struct plim_points *points, struct plim_caution caution,
                               enum plim_course by_time)
{
    if (by_time == PLIM_COURSE_UNCLEAR || !ends_sparse(points))
        return false;
    struct plim_curve curve;
    plim_curve_init_on(&curve, points, PLIM_AXIS_SAMPLES);
    struct plim_trend by_order = {0};
    follow(&curve, caution, &by_order);
    return by_time == PLIM_COURSE_GROWING ? by_order.course < PLIM_COURSE_UNCLEAR
                                          : by_order.course == PLIM_COURSE_GROWING;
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
    struct plim_line line = follow(&curve, caution, &trend);
    if (curve.axis == PLIM_AXIS_SECONDS && samples_contradict(points, caution, trend.course)) {
        trend.course = PLIM_COURSE_UNCLEAR;
        trend.doubt = "rises, but the last samples came too seldom to tell whether that goes on, "
                      "and no count of operations is known";
        line = plim_curve_fit(&curve, 0, curve.count);
    }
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
