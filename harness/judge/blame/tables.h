/* Blame for a table that has doubled too seldom under tracking for its own series to be growing. */
#ifndef PLIM_JUDGE_BLAME_TABLES_H
#define PLIM_JUDGE_BLAME_TABLES_H

#include "harness/judge/blame/suspects.h"

/*
 * Shares the part of `trend` that the suspects leave unexplained among the other lines whose large
 * blocks grew by about that much meanwhile. The profile is exact, and on the axis of the trend.
 */
void plim_tables_suspect(struct plim_suspects *suspects, const struct plim_profile *profile,
                         const struct plim_stacks *stacks, const struct plim_trend *trend);

#endif
