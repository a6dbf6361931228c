/* What may be said of a series, and how much evidence that takes. */
#ifndef PLIM_JUDGE_TREND_COURSE_H
#define PLIM_JUDGE_TREND_COURSE_H

#include "harness/judge/trend/curve.h"

/* In order of rising suspicion. */
enum plim_course {
    PLIM_COURSE_TOO_SHORT,
    PLIM_COURSE_LEVEL,
    PLIM_COURSE_DOUBTFUL, /* it passes, but is worth a longer run if one can be had */
    PLIM_COURSE_UNCLEAR,
    PLIM_COURSE_GROWING,
};

/* What, besides its own noise, a series must outweigh. */
struct plim_caution {
    double sample_period; /* as in a series */
    size_t tests;         /* how many series share one chance of a false alarm; 0 is like 1 */
    enum plim_unit unit;
};

#endif
