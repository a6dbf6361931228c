/* A rise that is too uneven to prove a trend, and too large to pass without an excuse. */
#ifndef PLIM_JUDGE_TREND_CLIMB_H
#define PLIM_JUDGE_TREND_CLIMB_H

#include "harness/judge/trend/floor.h"
#include "harness/judge/trend/reading.h"

bool plim_climb_is_unexplained(const struct plim_floor *floor, struct plim_caution caution);

#endif
