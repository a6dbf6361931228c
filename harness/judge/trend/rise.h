/* The evidence that one stretch at the end of a curve rises, and goes on rising. */
#ifndef PLIM_JUDGE_TREND_RISE_H
#define PLIM_JUDGE_TREND_RISE_H

#include "harness/judge/trend/curve.h"

/* A way to look at a curve: one edge of its windows, or teeth, from cell `begin` to the end. */
struct plim_view {
    size_t begin;
    enum plim_edge edge;
    struct plim_track track; /* of at least PLIM_VIEW_LEAST_MARKS */
};

enum {
    PLIM_VIEW_LEAST_MARKS = 5
};

enum plim_outlook {
    PLIM_OUTLOOK_GOES_ON,
    PLIM_OUTLOOK_SLOWS,   /* too much to call it growth, too little to promise a bound */
    PLIM_OUTLOOK_PAUSED,  /* only its last few points are level */
    PLIM_OUTLOOK_ENDS,    /* it has levelled off, or dies away fast enough to have a bound */
    PLIM_OUTLOOK_REPEATS, /* it regains ground that the series gave up before */
};

struct plim_rise {
    double score; /* in standard deviations of a normal distribution; 0 if it does not rise */
    double rate;
};

/* `sample_period` is that of the series. */
struct plim_rise plim_rise_measure(const struct plim_curve *curve, const struct plim_view *view,
                                   double sample_period);

/* For a view that rises, at `rate`. */
enum plim_outlook plim_rise_outlook(const struct plim_curve *curve, const struct plim_view *view,
                                    double rate);

#endif
