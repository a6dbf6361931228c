/* What the views of a curve say together. */
#ifndef PLIM_JUDGE_TREND_VIEWS_H
#define PLIM_JUDGE_TREND_VIEWS_H

#include "harness/judge/trend/trend.h"

struct plim_reading {
    enum plim_course course;
    const char *doubt;
    size_t begin; /* the cell from which it rises */
    double vote;  /* its score: positive if the rise goes on, negative if it ends */
};

/* The worst reading of all the views. */
struct plim_reading plim_views_read(const struct plim_curve *curve, struct plim_caution caution);
/* Of those that begin at the share `from` of the run. */
struct plim_reading plim_views_read_from(const struct plim_curve *curve, double from,
                                         struct plim_caution caution);
/* Of the one that knows the error of sampling; level if the series is exact. */
struct plim_reading plim_views_read_samples(const struct plim_curve *curve,
                                            struct plim_caution caution);

#endif
