/*
 * Storage that follows steady growth makes steps whose height is in proportion to the wait for
 * them, whatever its growth factor: their corners lie on a line. One-off steps keep no such rule.
 */
#include "harness/judge/stairs.h"

#include <math.h>

struct step {
    double x;
    double foot; /* the floor before it */
    double top;  /* the floor after it */
};

struct steps {
    size_t count;
    struct step items[PLIM_CELL_LIMIT];
};

/* How far all that follows each cell stays above the last few cells up to it. */
static double measure_breaks(const struct plim_curve *curve, double *breaks)
{
    enum {
        LOOK_BACK = 6
    };
    const size_t warm = plim_curve_at(curve, 0.125);
    double tallest = 0;
    double floor_after = INFINITY;
    for (size_t i = curve->count - 1; i-- > 0;) {
        floor_after = fmin(floor_after, curve->cells[i + 1].low);
        double recent = curve->cells[i].low;
        for (size_t back = 1; back < LOOK_BACK && back <= i; back++)
            recent = fmax(recent, curve->cells[i - back].low);
        breaks[i] = floor_after - recent;
        tallest = i >= warm ? fmax(tallest, breaks[i]) : tallest;
    }
    return tallest;
}

static double level(const struct plim_curve *curve, size_t begin, size_t end)
{
    double lows[PLIM_CELL_LIMIT];
    for (size_t i = begin; i < end; i++)
        lows[i - begin] = curve->cells[i].low;
    return plim_median(lows, end - begin);
}

/* Breaks in two cells running are one step. A longer run of them is a ramp, and starts afresh. */
static void find_steps(const struct plim_curve *curve, struct steps *steps)
{
    double breaks[PLIM_CELL_LIMIT];
    const double least = measure_breaks(curve, breaks) / 24;
    size_t tread = 0;
    steps->count = 0;
    for (size_t i = 0; least > 0 && i + 1 < curve->count; i++) {
        if (breaks[i] <= least)
            continue;
        size_t end = i + 1;
        while (end + 1 < curve->count && breaks[end] > least)
            end++;
        const double foot = level(curve, tread, i + 1);
        if (steps->count > 0)
            steps->items[steps->count - 1].top = foot;
        if (end - i > 2)
            steps->count = 0;
        else
            steps->items[steps->count++] =
                (struct step){(curve->cells[i].x + curve->cells[end].x) / 2, foot, NAN};
        i = tread = end;
    }
    if (steps->count > 0)
        steps->items[steps->count - 1].top = level(curve, tread, curve->count);
}

static double wait_for(const struct step *step)
{
    return step->x - step[-1].x;
}

static double rate_of(const struct step *step)
{
    return (step->top - step->foot) / wait_for(step);
}

/* The number of steps at the end whose rates lie within a small factor of each other. */
static size_t count_regular(const struct steps *steps)
{
    double lowest = INFINITY;
    double highest = 0;
    size_t first = steps->count - 1;
    for (; first > 0; first--) {
        lowest = fmin(lowest, rate_of(&steps->items[first]));
        highest = fmax(highest, rate_of(&steps->items[first]));
        if (!(highest < 2.2 * lowest))
            break;
    }
    return steps->count - first;
}

/* The waits may lengthen as they have done so far, and a little more. */
static bool next_is_overdue(const struct plim_curve *curve, const struct step *last, size_t regular)
{
    double factor = regular > 2 ? 1 : 2;
    double longest = wait_for(last);
    for (size_t back = 0; back < 2 && back + 2 < regular; back++) {
        factor = fmax(factor, wait_for(last - back) / wait_for(last - back - 1));
        longest = fmax(longest, wait_for(last - back - 1));
    }
    const struct plim_cell *end = &curve->cells[curve->count - 1];
    return end->x - last->x > 1.25 * factor * longest + 2 * (end->x - end[-1].x);
}

/* Whether the series does little between the steps; if not, they are a table beside a ramp. */
static bool treads_are_level(const struct plim_curve *curve, const struct step *first,
                             const struct step *last)
{
    const size_t begin = plim_curve_at(curve, (first->x - curve->origin) / plim_curve_span(curve));
    const size_t end = plim_curve_at(curve, (last->x - curve->origin) / plim_curve_span(curve));
    double breaks[PLIM_CELL_LIMIT];
    const double least = measure_breaks(curve, breaks) / 24;
    double climbed = 0;
    for (size_t i = begin; i <= end && i + 1 < curve->count; i++)
        climbed += breaks[i] > least ? curve->cells[i + 1].low - curve->cells[i].low : 0;
    return climbed > 0.6 * (last->top - first->top);
}

struct plim_stairs plim_stairs_find(const struct plim_curve *curve)
{
    struct steps steps;
    find_steps(curve, &steps);
    struct plim_stairs stairs = {0};
    if (steps.count == 0)
        return stairs;
    const double span = plim_curve_span(curve);
    for (size_t i = 0; i < steps.count; i++)
        stairs.steps += steps.items[i].x - curve->origin > span / 8;
    const struct step *last = &steps.items[steps.count - 1];
    stairs.last = (last->x - curve->origin) / span;

    const size_t regular = count_regular(&steps);
    const struct step *first = last - (regular - 1);
    const bool spans_run = first->x - curve->origin < 0.6 * span;
    if (regular < 2 || !spans_run || next_is_overdue(curve, last, regular) ||
        !treads_are_level(curve, first, last))
        return stairs;
    stairs.regular = regular;
    stairs.line = (struct plim_line){(last->foot - first->foot) / (last->x - first->x),
                                     {first->x, first->foot}};
    return stairs;
}
