/*
 * A series is looked at in several views: from an eighth of the run on down to its last quarter,
 * each in coarse and fine windows, by floor, mean and ceiling. It grows if some view rises beyond
 * doubt and goes on rising. Every test is in units of the series' own noise, so nothing depends on
 * its scale.
 */
#include "harness/judge/trend/views.h"

#include "harness/judge/trend/rise.h"
#include "harness/judge/trend/sampled.h"

#include <math.h>

/* Scores, in standard deviations. bench/accuracy.c measures the error rates that they give. */
static const double growing_score = 3.4;
static const double unclear_score = 3.1;
static const double doubtful_score = 2.3;

/* Bonferroni's correction: the score that chance passes `tests` times less often. */
static double raised_for(double score, double tests)
{
    return sqrt(score * score + 2 * log(tests));
}

static struct plim_reading read_score(double score, size_t begin, struct plim_caution caution)
{
    const double tests = fmax((double)caution.tests, 1);
    struct plim_reading reading = {.course = PLIM_COURSE_LEVEL, .begin = begin};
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

static struct plim_reading read_view(const struct plim_curve *curve, const struct plim_view *view,
                                     struct plim_caution caution)
{
    const struct plim_rise rise = plim_rise_measure(curve, view, caution.sample_period);
    struct plim_reading reading = read_score(rise.score, view->begin, caution);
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

struct plim_reading plim_views_read_samples(const struct plim_curve *curve,
                                            struct plim_caution caution)
{
    const double period = caution.sample_period;
    return read_score(period > 0 ? plim_sampled_rise(curve, period).score : 0, 0, caution);
}

struct plim_reading plim_views_read_from(const struct plim_curve *curve, double from,
                                         struct plim_caution caution)
{
    enum {
        TEETH = 0
    };
    static const size_t windows[] = {TEETH, 6, 10, 16};
    struct plim_view view = {.begin = plim_curve_at(curve, from)};
    struct plim_reading worst = {.course = PLIM_COURSE_LEVEL};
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
            const struct plim_reading reading = read_view(curve, &view, caution);
            worst = reading.course > worst.course ? reading : worst;
            votes += reading.vote;
        }
    }
    /* Noise can hide the end of a rise from one view, but seldom from most. */
    if (votes < 0)
        worst.course = PLIM_COURSE_DOUBTFUL;
    return worst;
}

struct plim_reading plim_views_read(const struct plim_curve *curve, struct plim_caution caution)
{
    /* The last half comes first: where it will do, it gives the rate that is freest of warm-up. */
    static const double stretches[] = {0.5, 0.125, 0.3, 0.75};
    struct plim_reading worst = {.course = PLIM_COURSE_LEVEL};
    for (size_t i = 0; i < PLIM_LEN(stretches) && worst.course < PLIM_COURSE_GROWING; i++) {
        const struct plim_reading reading = plim_views_read_from(curve, stretches[i], caution);
        worst = reading.course > worst.course ? reading : worst;
    }
    const struct plim_reading sampled = plim_views_read_samples(curve, caution);
    return sampled.course > worst.course ? sampled : worst;
}
