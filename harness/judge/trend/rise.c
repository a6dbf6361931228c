/*
 * The main test asks whether the moves from one window to the next have a positive mean. Unlike a
 * regression on the levels it keeps its error rate on a random walk, and it gives a one-off step
 * the weight of one observation however tall the step is.
 */
#include "harness/judge/trend/rise.h"

#include <math.h>

/* The moves between the marks of a track. */
struct moves {
    size_t count;
    double dx[PLIM_MARK_LIMIT];
    double dy[PLIM_MARK_LIMIT];
};

/* The mean rate of some moves. */
struct drift {
    double rate;
    double length;
    double squares; /* the sum of the squared departures from that rate */
};

static double square(double value)
{
    return value * value;
}

static struct drift drift_of(const struct moves *moves, size_t begin, size_t end)
{
    struct drift drift = {0};
    for (size_t k = begin; k < end; k++) {
        drift.rate += moves->dy[k];
        drift.length += moves->dx[k];
    }
    drift.rate /= drift.length;
    for (size_t k = begin; k < end; k++) {
        const double departure = moves->dy[k] - drift.rate * moves->dx[k];
        drift.squares += departure * departure;
    }
    return drift;
}

/*
 * A jump (a rehash, a bulk load) is no evidence against growth, so it is cut down to twice the
 * usual rise. So is a single fall (a major collection) that takes back under half of the growth.
 */
static struct moves tamed_moves(const struct plim_track *track)
{
    struct moves moves = {.count = track->count - 1};
    double rates[PLIM_MARK_LIMIT];
    double rises[PLIM_MARK_LIMIT];
    size_t rise_count = 0;
    size_t deepest = 0;
    for (size_t k = 0; k < moves.count; k++) {
        moves.dx[k] = track->marks[k + 1].x - track->marks[k].x;
        moves.dy[k] = track->marks[k + 1].y - track->marks[k].y;
        rates[k] = moves.dy[k] / moves.dx[k];
        if (moves.dy[k] > 0)
            rises[rise_count++] = moves.dy[k];
        deepest = moves.dy[k] < moves.dy[deepest] ? k : deepest;
    }
    const double usual_rate = fmax(plim_median(rates, moves.count), 0);
    const double usual_rise = plim_median(rises, rise_count);
    double net = 0;
    for (size_t k = 0; k < moves.count; k++) {
        moves.dy[k] = fmin(moves.dy[k], usual_rate * moves.dx[k] + usual_rise);
        net += moves.dy[k];
    }
    if (moves.count > 0 && moves.dy[deepest] < -usual_rise && net > -moves.dy[deepest])
        moves.dy[deepest] = -usual_rise;
    return moves;
}

/* Student's t as a normal deviate, after Wallace (1959). */
static double normal_score(double t, double freedom)
{
    if (!(t > 0))
        return 0;
    return sqrt(freedom * log1p(t * t / freedom)) * (8 * freedom + 1) / (8 * freedom + 3);
}

static struct plim_rise rise_of_moves(const struct plim_track *track)
{
    const struct moves moves = tamed_moves(track);
    const struct drift drift = drift_of(&moves, 0, moves.count);
    const double count = (double)moves.count;
    const double error = sqrt(drift.squares / (count - 1) * count);
    return (struct plim_rise){normal_score(drift.rate * drift.length / error, count - 1),
                              drift.rate};
}

/* The mean squared distance from the least-squares line, split at the scale of a window. */
struct scatter {
    struct plim_line line;
    double between; /* of the windows' means */
    double within;
};

static struct scatter scatter_of(const struct plim_curve *curve, size_t begin,
                                 const struct plim_track *means)
{
    struct scatter scatter = {.line = plim_curve_fit(curve, begin, curve->count)};
    for (const struct plim_mark *mark = means->marks; mark < means->marks + means->count; mark++)
        scatter.between += square(mark->y - plim_line_at(scatter.line, mark->x));
    for (size_t i = begin; i < curve->count; i++)
        scatter.within +=
            square(curve->cells[i].mean - plim_line_at(scatter.line, curve->cells[i].x));
    scatter.between /= (double)means->count;
    scatter.within = scatter.within / (double)(curve->count - begin) - scatter.between;
    return scatter;
}

/* Noise that comes and goes within a window, as a collector's does, is no random walk. */
static bool is_fast(const struct plim_curve *curve, size_t begin, size_t windows,
                    struct scatter scatter)
{
    return curve->count - begin >= 4 * windows && scatter.between < 0.4 * scatter.within;
}

/* The mean squared distance of a track from the one step that fits it best. */
static double step_scatter(const struct plim_track *track)
{
    const double count = (double)track->count;
    double mean = 0;
    for (size_t k = 0; k < track->count; k++)
        mean += track->marks[k].y / count;
    double total = 0;
    double before = 0;
    double explained = 0;
    for (size_t k = 0; k < track->count; k++) {
        if (k > 0)
            explained = fmax(explained, square(before) * count / ((double)k * (count - (double)k)));
        before += track->marks[k].y - mean;
        total += square(track->marks[k].y - mean);
    }
    return (total - explained) / count;
}

/* Under fast noise a regression on the windows' means is sound, and sees more. A step is no trend.
 */
static struct plim_rise rise_of_levels(const struct plim_curve *curve, const struct plim_view *view)
{
    const struct plim_track *means = &view->track;
    const struct scatter scatter = scatter_of(curve, view->begin, means);
    if (!is_fast(curve, view->begin, means->count, scatter) ||
        step_scatter(means) < 1.5 * scatter.between)
        return (struct plim_rise){0, 0};
    const double windows = (double)means->count;
    double spread = 0;
    for (const struct plim_mark *mark = means->marks; mark < means->marks + means->count; mark++)
        spread += square(mark->x - scatter.line.through.x);
    const double variance = scatter.between * windows / (windows - 2) + 0.3 * scatter.within;
    return (struct plim_rise){
        normal_score(scatter.line.slope / sqrt(variance / spread), windows - 2),
        scatter.line.slope};
}

/* Under fast noise a move up is mostly followed by one down, so the test of moves is too strict. */
static double leniency(const struct plim_curve *curve, size_t begin)
{
    const struct plim_track means = plim_curve_track(curve, begin, curve->count, 6, PLIM_EDGE_MEAN);
    return is_fast(curve, begin, means.count, scatter_of(curve, begin, &means)) ? 1.2 : 1;
}

/* A series that seldom moves holds no more evidence than so many events of a Poisson process. */
static double event_limit(const struct plim_curve *curve, size_t begin)
{
    size_t ups = 0;
    size_t rests = 0;
    for (size_t i = begin + 1; i < curve->count; i++) {
        ups += curve->cells[i].low > curve->cells[i - 1].low;
        rests += curve->cells[i].low == curve->cells[i - 1].low;
    }
    return rests > ups ? sqrt((double)ups) : INFINITY;
}

struct plim_rise plim_rise_measure(const struct plim_curve *curve, const struct plim_view *view,
                                   double sample_period)
{
    struct plim_rise rise = rise_of_moves(&view->track);
    if (rise.score > 1)
        rise.score *= leniency(curve, view->begin);
    if (view->edge == PLIM_EDGE_MEAN) {
        const struct plim_rise levels = rise_of_levels(curve, view);
        rise = levels.score > rise.score ? levels : rise;
    }
    if (rise.score <= 0)
        return rise;

    const double height =
        rise.rate * (curve->cells[curve->count - 1].x - curve->cells[view->begin].x);
    /* Where in a sawtooth the samples fall can shift an edge by one move, in a slow beat. */
    const double jitter = plim_curve_jitter(curve, view->begin, curve->count, rise.rate);
    rise.score = fmin(rise.score, 1.5 * height / jitter);
    rise.score = fmin(rise.score, event_limit(curve, view->begin));
    /* A few estimates can line up by chance, within their known error: see sampled.c. */
    if (sample_period > 0) {
        const double levels = 2 * fabs(view->track.marks[0].y) + height;
        rise.score = fmin(rise.score, height / sqrt(sample_period * fmax(height, levels / 3)));
    }
    return rise;
}

/* The size of the noise in one move, from neighbouring moves, so that a bend does not count. */
static double move_noise(const struct moves *moves, double rate)
{
    double squares = 0;
    for (size_t k = 1; k < moves->count; k++)
        squares +=
            square(moves->dy[k] - moves->dy[k - 1] - rate * (moves->dx[k] - moves->dx[k - 1]));
    return sqrt(squares / 2 / (double)(moves->count - 1));
}

/*
 * Compares the rates of the two halves. A rate that falls as x^-p adds up to a bound if p > 1, so
 * that is where warm-up parts from growth; the band around it is left undecided.
 */
static enum plim_outlook decay(const struct plim_curve *curve, const struct plim_track *track)
{
    const struct moves moves = tamed_moves(track);
    const size_t half = moves.count / 2;
    const struct drift early = drift_of(&moves, 0, half);
    const struct drift late = drift_of(&moves, half, moves.count);
    const double middle = track->marks[half].x - curve->origin;
    const double ratio = (middle - early.length / 2) / (middle + late.length / 2);
    const double noise = move_noise(&moves, (early.rate + late.rate) / 2);
    const double error = 1.3 * noise * sqrt((double)(moves.count - half)) / late.length;
    const double unbounded = early.rate * pow(ratio, 0.75);
    const double bounded = early.rate * pow(ratio, 1.25);

    if (late.rate + fmin(error, late.rate / 2) >= unbounded)
        return PLIM_OUTLOOK_GOES_ON;
    return late.rate < bounded ? PLIM_OUTLOOK_ENDS : PLIM_OUTLOOK_SLOWS;
}

/* The standard error of the slope of `line`, which was fitted from `begin` to the end. */
static double slope_error(const struct plim_curve *curve, size_t begin, struct plim_line line)
{
    double squares = 0;
    double spread = 0;
    for (const struct plim_cell *cell = &curve->cells[begin]; cell < &curve->cells[curve->count];
         cell++) {
        squares += square(cell->mean - plim_line_at(line, cell->x));
        spread += square(cell->x - line.through.x);
    }
    return sqrt(squares / (double)(curve->count - begin - 2) / spread);
}

/* Whether the last `length` cells are level, as no earlier piece of that length was. */
static bool tail_is_level(const struct plim_curve *curve, size_t begin, size_t length, double rate)
{
    const size_t tail = curve->count - length;
    const struct plim_line line = plim_curve_fit(curve, tail, curve->count);
    const double slope = line.slope;
    if (slope > rate / 4 || rate - slope < 2.5 * slope_error(curve, tail, line))
        return false;
    const double pace = plim_curve_pace(curve, tail, curve->count);
    if (pace > rate / 2 && pace < rate * 2)
        return false; /* one fall, amid the same growth as ever */

    double squares = 0;
    size_t pieces = 0;
    /* The piece next to the tail is left out: the bend may lie in it. */
    for (size_t end = tail - length / 2; end >= begin + length; end -= length / 2, pieces++)
        squares += pow(fmin(plim_curve_fit(curve, end - length, end).slope - rate, 0), 2);
    return pieces >= 2 && rate - slope > 3.5 * sqrt(2 * squares / (double)pieces);
}

static enum plim_outlook levelling(const struct plim_curve *curve, size_t begin, double rate)
{
    enum {
        SHORTEST_TAIL = 3
    };
    static const struct {
        double from;
        enum plim_outlook outlook;
    } tails[] = {
        {0.75, PLIM_OUTLOOK_ENDS},   {0.82, PLIM_OUTLOOK_ENDS},   {0.875, PLIM_OUTLOOK_ENDS},
        {0.92, PLIM_OUTLOOK_PAUSED}, {0.95, PLIM_OUTLOOK_PAUSED},
    };
    for (size_t i = 0; i < PLIM_LEN(tails); i++) {
        const size_t length = curve->count - plim_curve_at(curve, tails[i].from);
        if (length >= SHORTEST_TAIL && begin + 2 * length <= curve->count &&
            tail_is_level(curve, begin, length, rate))
            return tails[i].outlook;
    }
    return PLIM_OUTLOOK_GOES_ON;
}

/*
 * Whether the rise is one more tooth of a slow sawtooth: the series has fallen by about as much
 * before, to a floor that had not kept up with `rate`, and it is not yet well above that earlier
 * peak.
 */
static bool repeats(const struct plim_curve *curve, const struct plim_view *view, double rate)
{
    const size_t width = (curve->count - view->begin + view->track.count - 1) / view->track.count;
    const size_t windows = curve->count / width;
    const struct plim_track all = plim_curve_track(
        curve, 0, curve->count, windows < PLIM_MARK_LIMIT ? windows : PLIM_MARK_LIMIT, view->edge);
    const struct plim_mark last = all.marks[all.count - 1];
    const double height = last.y - view->track.marks[0].y;
    const double warm = curve->origin + plim_curve_span(curve) / 16;

    struct plim_mark low = all.marks[0];
    for (const struct plim_mark *peak = all.marks; peak < all.marks + all.count; peak++) {
        low = peak->y < low.y ? *peak : low;
        if (peak->x < warm || last.y > peak->y + height / 2)
            continue;
        struct plim_mark trough = *peak;
        for (const struct plim_mark *mark = peak; mark < all.marks + all.count; mark++)
            trough = mark->y < trough.y ? *mark : trough;
        const bool fell = peak->y - trough.y > height / 2 && peak->y - trough.y < 4 * height;
        const bool had_risen = peak->y - low.y > height / 4;
        if (fell && had_risen && trough.y - low.y < rate * (trough.x - low.x) / 2)
            return true;
    }
    return false;
}

enum plim_outlook plim_rise_outlook(const struct plim_curve *curve, const struct plim_view *view,
                                    double rate)
{
    const enum plim_outlook tail = levelling(curve, view->begin, rate);
    const enum plim_outlook pace = decay(curve, &view->track);
    if (tail == PLIM_OUTLOOK_ENDS || pace == PLIM_OUTLOOK_ENDS)
        return PLIM_OUTLOOK_ENDS;
    if (repeats(curve, view, rate))
        return PLIM_OUTLOOK_REPEATS;
    return tail != PLIM_OUTLOOK_GOES_ON ? tail : pace;
}
