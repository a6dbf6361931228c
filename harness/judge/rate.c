#include "harness/judge/rate.h"

#include <math.h>

enum {
    WINDOWS = 12
};

/* Takes up to two lone jumps out of a curve that otherwise rises smoothly. */
static void remove_one_off_steps(struct plim_curve *curve, size_t begin)
{
    const double pace = plim_curve_pace(curve, begin, curve->count);
    const double noise = 8 * plim_curve_jitter(curve, begin, curve->count, pace);
    const size_t warm = plim_curve_at(curve, 1.0 / 16);
    double jumps[PLIM_CELL_LIMIT] = {0};
    size_t count = 0;
    for (size_t i = warm + 1; i < curve->count; i++) {
        const double usual = pace * (curve->cells[i].x - curve->cells[i - 1].x);
        const double excess = curve->cells[i].mean - curve->cells[i - 1].mean - usual;
        if (excess > noise + usual) {
            jumps[i] = excess;
            count += jumps[i - 1] == 0;
        } else if (-excess > noise + usual) {
            return;
        }
    }
    if (pace <= 0 || count > 2)
        return;
    double later = 0; /* the early cells are raised, so that the line still meets the late ones */
    for (size_t i = curve->count; i-- > 0;) {
        curve->cells[i].low += later;
        curve->cells[i].mean += later;
        later += jumps[i];
    }
}

static double scatter(const struct plim_track *track, struct plim_line line)
{
    double distances[PLIM_MARK_LIMIT];
    for (size_t k = 0; k < track->count; k++)
        distances[k] = fabs(track->marks[k].y - plim_line_at(line, track->marks[k].x));
    return plim_median(distances, track->count);
}

struct fit {
    struct plim_line line;
    enum plim_edge edge;
    double scatter;
};

/* The floor is straighter under a sawtooth or bursts, and the mean under noise. */
static struct fit fit_straighter_edge(const struct plim_curve *curve, size_t begin)
{
    static const enum plim_edge edges[] = {PLIM_EDGE_MEAN, PLIM_EDGE_FLOOR};
    struct fit best = {.scatter = INFINITY};
    for (size_t i = 0; i < PLIM_LEN(edges); i++) {
        const struct plim_track track =
            plim_curve_track(curve, begin, curve->count, WINDOWS, edges[i]);
        const struct plim_line line = plim_track_fit(&track);
        const double distance = scatter(&track, line);
        if (i == 0 || (line.slope > 0 && distance < best.scatter / 2))
            best = (struct fit){line, edges[i], distance};
    }
    return best;
}

/* The first cell from which the curve keeps to the line, but for a window here and there. */
static size_t start_of_line(const struct plim_curve *curve, size_t begin, struct fit fit)
{
    const size_t width = (curve->count - begin + WINDOWS - 1) / WINDOWS;
    const double length = curve->cells[curve->count - 1].x - curve->cells[begin].x;
    size_t start = begin + (curve->count - begin) / 2;
    for (size_t end = start, misses = 0; end >= width && misses < 2; end -= width) {
        const struct plim_mark mark = plim_curve_edge(curve, end - width, end, fit.edge);
        const double reach = 1 + fmax(curve->cells[begin].x - mark.x, 0) / length;
        const double margin = 4 * reach * fit.scatter + 1e-3 * fit.line.slope * length;
        misses = fabs(mark.y - plim_line_at(fit.line, mark.x)) > margin ? misses + 1 : 0;
        start = misses == 0 ? end - width : start;
    }
    return start;
}

static struct plim_line starting_at(struct plim_line line, double x)
{
    return (struct plim_line){line.slope, {x, plim_line_at(line, x)}};
}

struct plim_line plim_rate_of_growth(const struct plim_curve *curve, size_t begin)
{
    struct plim_curve smooth = *curve;
    remove_one_off_steps(&smooth, begin);
    const struct fit late = fit_straighter_edge(&smooth, begin);
    const size_t start = start_of_line(&smooth, begin, late);
    const struct fit whole = fit_straighter_edge(&smooth, start);
    if (whole.line.slope > 0)
        return starting_at(whole.line, curve->cells[start].x);
    return starting_at(plim_curve_fit(curve, begin, curve->count), curve->cells[begin].x);
}

struct plim_line plim_rate_of_drift(const struct plim_curve *curve)
{
    const size_t begin = plim_curve_at(curve, 0.5);
    const struct plim_track track =
        plim_curve_track(curve, begin, curve->count, WINDOWS, PLIM_EDGE_MEAN);
    struct plim_line line = plim_track_fit(&track);
    size_t against = 0;
    for (size_t k = 1; k < track.count; k++)
        against += (track.marks[k].y - track.marks[k - 1].y) * line.slope <= 0;
    if (against > track.count / WINDOWS)
        line = (struct plim_line){0, plim_curve_edge(curve, begin, curve->count, PLIM_EDGE_MEAN)};
    return starting_at(line, curve->cells[begin].x);
}
