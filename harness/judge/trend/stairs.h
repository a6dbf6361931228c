/* Growth in a few tall steps, as of an array that doubles: too few moves for a test of drift. */
#ifndef PLIM_JUDGE_TREND_STAIRS_H
#define PLIM_JUDGE_TREND_STAIRS_H

#include "harness/judge/trend/curve.h"

struct plim_stairs {
    size_t late_steps; /* the lasting steps in the last half: one-off, or the first of many */
    /* Of the most regular flight of steps whose next is not yet overdue: */
    double chance;         /* roughly, that one-off steps would be as regular; 1 if there is none */
    double share;          /* how much it accounts for of all that the curve rose meanwhile */
    struct plim_line line; /* through the feet of its steps */
};

struct plim_stairs plim_stairs_find(const struct plim_curve *curve);

#endif
