/* Growth in a few tall steps, as of an array that doubles: too few moves for a test of drift. */
#ifndef PLIM_JUDGE_STAIRS_H
#define PLIM_JUDGE_STAIRS_H

#include "harness/judge/curve.h"

struct plim_stairs {
    size_t steps;   /* the lasting steps after warm-up, of any size and spacing */
    size_t regular; /* how many of the last ones keep one rate, with the next not yet overdue */
    double last;    /* where the last one is, as a share of the run */
    struct plim_line line; /* through the feet of the regular steps */
};

struct plim_stairs plim_stairs_find(const struct plim_curve *curve);

#endif
