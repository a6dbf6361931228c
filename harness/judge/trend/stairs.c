/*
 * Storage that follows steady growth makes steps whose height is in proportion to the wait for
 * them, whatever its growth factor: their corners lie on a line. One-off steps keep no such rule.
 */
#include "harness/judge/trend/stairs.h"

#include <math.h>
#include <string.h>

enum {
    STEP_LIMIT = 24, /* the latest are kept */
    SIDE = 3,        /* the cells on each side of a step that give its height */
};

struct step {
    size_t cell; /* the first after it */
    double x;
    double blur; /* how far from x it may really be */
    double foot;
    double height;
};

struct steps {
    size_t count;
    struct step items[STEP_LIMIT];
};

/* The median of the floor over some cells, as far as they exist. */
static double level(const struct plim_curve *curve, ptrdiff_t begin, ptrdiff_t end)
{
    double lows[PLIM_CELL_LIMIT];
    size_t count = 0;
    for (ptrdiff_t i = begin > 0 ? begin : 0; i < end && i < (ptrdiff_t)curve->count; i++)
        lows[count++] = curve->cells[i].low;
    return plim_median(lows, count);
}

static double floor_before(const struct plim_curve *curve, size_t cell)
{
    return plim_curve_edge(curve, cell > SIDE ? cell - SIDE : 0, cell, PLIM_EDGE_FLOOR).y;
}

static double shift_at(const struct plim_curve *curve, size_t cell)
{
    const size_t end = cell + SIDE < curve->count ? cell + SIDE : curve->count;
    return plim_curve_edge(curve, cell, end, PLIM_EDGE_FLOOR).y - floor_before(curve, cell);
}

/* Noise goes down as it goes up, so the falls give its size. One or two may be the end of a burst.
 */
static double noise_of(const double *shifts, size_t begin, size_t end)
{
    double falls[3] = {0};
    double fall = 0;
    for (size_t i = begin; i <= end; i++) {
        if (i < end && shifts[i] < 0) {
            fall = fmax(fall, -shifts[i]);
            continue;
        }
        for (size_t rank = 0; rank < PLIM_LEN(falls); rank++) {
            const double smaller = fmin(fall, falls[rank]);
            falls[rank] = fmax(fall, falls[rank]);
            fall = smaller;
        }
        fall = 0;
    }
    return fmax(falls[1], 1.5 * falls[2]);
}

static double move_into(const struct plim_curve *curve, size_t cell)
{
    return cell > 0 && cell < curve->count ? curve->cells[cell].low - curve->cells[cell - 1].low
                                           : 0;
}

static double usual_move(const struct plim_curve *curve, size_t cell)
{
    double sizes[4 * SIDE + 1];
    const size_t first = cell > PLIM_LEN(sizes) / 2 ? cell - PLIM_LEN(sizes) / 2 : 0;
    for (size_t i = 0; i < PLIM_LEN(sizes); i++)
        sizes[i] = fabs(move_into(curve, first + i));
    return plim_median(sizes, PLIM_LEN(sizes));
}

/* A step is sudden, where a ramp is not, and the series does not come back from it. */
static bool is_step(const struct plim_curve *curve, size_t cell, double height)
{
    const double move = move_into(curve, cell);
    const double before = move_into(curve, cell - 1);
    const double after = move_into(curve, cell + 1);
    if (move <= before || move < after || move + fmax(fmax(before, after), 0) < 0.75 * height)
        return false;
    if (height < 3 * usual_move(curve, cell))
        return false;
    const ptrdiff_t at = (ptrdiff_t)cell;
    const ptrdiff_t end = (ptrdiff_t)curve->count;
    const ptrdiff_t reach = at / 4 + SIDE;
    const double foot = level(curve, at - reach, at);
    return level(curve, at, at + reach) > foot + height / 2 &&
           level(curve, end - reach > at ? end - reach : at, end) > foot + height / 2;
}

/* In the last cells, only a series that does not have spikes of that size tells a step from one. */
static bool may_be_spike(const struct plim_curve *curve, size_t cell, double height)
{
    for (size_t i = curve->count / 4; cell + SIDE > curve->count && i < cell; i++) {
        if (-move_into(curve, i) > height / 4)
            return true;
    }
    return false;
}

static void find_steps(const struct plim_curve *curve, struct steps *steps)
{
    double shifts[PLIM_CELL_LIMIT] = {0};
    for (size_t i = 1; i < curve->count; i++)
        shifts[i] = shift_at(curve, i);
    const double least = 1.5 * noise_of(shifts, 1, curve->count);
    steps->count = 0;
    for (size_t i = 1; i < curve->count; i++) {
        if (shifts[i] <= least || may_be_spike(curve, i, shifts[i]) ||
            !is_step(curve, i, shifts[i]))
            continue;
        if (steps->count == STEP_LIMIT)
            memmove(steps->items, steps->items + 1, --steps->count * sizeof *steps->items);
        const double blur = (curve->cells[i].x - curve->cells[i - 1].x) / 2;
        const double foot = floor_before(curve, i);
        steps->items[steps->count++] =
            (struct step){i, curve->cells[i].x - blur, blur, foot, shifts[i]};
        i++;
    }
}

/* Of figures that are each known only to lie between two bounds: the narrowest that they allow. */
struct range {
    double least;
    double most;
};

static void widen(struct range *range, double height, double length, double blur)
{
    range->least = fmin(range->least, height / fmax(length - blur, 0));
    range->most = fmax(range->most, height / (length + blur));
}

/* Steps that keep one rate, gathered from the last backwards. */
struct flight {
    const struct step *last;
    const struct step *first;
    size_t count;
    double climb;        /* the heights of all but the last */
    struct range rates;  /* each a step's height over the wait for it */
    struct range slopes; /* each a step's height over its distance from the origin */
    double origin;
    double patience; /* how long the wait for the next step may be */
    double odds;     /* grows with each step of like size that was left out */
};

static bool may_precede(const struct step *earlier, const struct step *step)
{
    return earlier->height < 1.5 * step->height && earlier->height > step->height / 4.5;
}

static void extend(struct flight *flight, const struct step *earlier)
{
    const struct step *step = flight->first;
    const double wait = step->x - earlier->x;
    const double blur = (step->blur + earlier->blur) / 2;
    widen(&flight->rates, step->height, wait, blur);
    widen(&flight->slopes, step->height, step->x - flight->origin, step->blur / 2);
    widen(&flight->slopes, earlier->height, earlier->x - flight->origin, earlier->blur / 2);
    if (flight->count <= 2)
        flight->patience = fmax(flight->patience, (flight->last->height / step->height) * wait *
                                                      fmax(step->height / earlier->height, 1));
    for (const struct step *skipped = earlier + 1; skipped < step; skipped++)
        flight->odds *= may_precede(skipped, step) ? 4 : 1.3;
    flight->climb += earlier->height;
    flight->first = earlier;
    flight->count++;
}

/* The step that comes nearest to where the flight's rate puts the one before its first. */
static const struct step *predecessor(const struct steps *steps, const struct flight *flight)
{
    const double wait = flight->first->height / sqrt(flight->rates.least * flight->rates.most);
    const struct step *best = NULL;
    double least = log(2);
    for (const struct step *step = steps->items; step < flight->first; step++) {
        const double misfit = fabs(log((flight->first->x - step->x) / wait));
        if (misfit < least && may_precede(step, flight->first)) {
            least = misfit;
            best = step;
        }
    }
    return best;
}

/* The chance that one more one-off step falls within a range. Their figures spread about e^4-fold.
 */
static double chance_within(struct range range)
{
    return (fmax(log(range.most / range.least), 0) + 0.08) / 4;
}

/* Storage that grows by a factor from the start also has heights in proportion to positions. */
static double chance_of(const struct flight *flight)
{
    const double count = (double)flight->count;
    const bool by_factor = flight->last->x - flight->origin >
                           pow(1.4, count - 1) * (flight->first->x - flight->origin);
    return flight->odds * fmin(pow(chance_within(flight->rates), count - 2),
                               by_factor ? 2 * pow(chance_within(flight->slopes), count - 1) : 1);
}

/* If the curve also rises between its steps, they are a table beside a ramp, which decides. */
static bool treads_are_level(const struct flight *flight)
{
    double stepped = 0;
    for (const struct step *step = flight->first; step < flight->last; step++)
        stepped += step->height;
    return flight->last->foot - flight->first->foot - stepped < flight->climb / 2;
}

static void consider(const struct plim_curve *curve, const struct flight *flight,
                     struct plim_stairs *stairs)
{
    const struct plim_cell *end = &curve->cells[curve->count - 1];
    const struct step *first = flight->first;
    const bool overdue =
        end->x - flight->last->x > 1.25 * flight->patience + 2 * flight->last->blur;
    const bool spans_run = first->x - curve->origin < 0.7 * plim_curve_span(curve);
    if (overdue || !spans_run || chance_of(flight) >= stairs->chance || !treads_are_level(flight))
        return;
    stairs->chance = chance_of(flight);
    stairs->share = (flight->climb + flight->last->height) / (end->low - first->foot);
    stairs->line =
        (struct plim_line){flight->climb / (flight->last->x - first->x), {first->x, first->foot}};
}

struct plim_stairs plim_stairs_find(const struct plim_curve *curve)
{
    struct steps steps;
    find_steps(curve, &steps);
    struct plim_stairs stairs = {.chance = 1};
    for (const struct step *last = steps.items; last < steps.items + steps.count; last++) {
        stairs.late_steps += last->x + last->blur - curve->origin > plim_curve_span(curve) / 2;
        for (const struct step *second = steps.items; second < last; second++) {
            struct flight flight = {
                .last = last,
                .first = last,
                .count = 1,
                .rates.least = INFINITY,
                .slopes.least = INFINITY,
                .origin = curve->origin,
                .odds = 1,
            };
            const struct step *earlier = may_precede(second, last) ? second : NULL;
            for (; earlier != NULL; earlier = predecessor(&steps, &flight)) {
                extend(&flight, earlier);
                consider(curve, &flight, &stairs);
            }
        }
    }
    return stairs;
}
