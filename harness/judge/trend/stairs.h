/* Growth in a few tall steps, as of an array that doubles: too few moves for a test of drift. */
#ifndef PLIM_JUDGE_TREND_STAIRS_H
#define PLIM_JUDGE_TREND_STAIRS_H

#include "harness/judge/trend/floor.h"
#include "harness/judge/trend/reading.h"

struct plim_stairs {
    struct plim_reading reading; /* its line goes through the feet of the steps */
    bool alone;                  /* the curve does next to nothing else */
};

struct plim_stairs plim_stairs_read(const struct plim_floor *floor, struct plim_caution caution);

#endif
