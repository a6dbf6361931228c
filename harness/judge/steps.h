/* The steps of a judgement, other than those of blame/, in their order. */
#ifndef PLIM_JUDGE_STEPS_H
#define PLIM_JUDGE_STEPS_H

#include "harness/judge/findings/context.h"

/* A view of the points up to then. */
struct plim_series plim_series_until(const struct plim_series *series, double seconds);

/* Whether this is the resident size, and it rises within blocks that were not touched before. */
bool plim_pool_is_filling(const struct plim_recording *recording, const struct plim_series *series);

/* Replaces the trend of a series that grew for as long as the load lasted, if that was as asked. */
void plim_load_end_apply(struct plim_finding *finding, const struct plim_recording *recording);
/* Replaces the trend of a series that its limit has stopped. */
void plim_limit_apply(struct plim_finding *finding, struct plim_caution caution);
/* Replaces the trend of a series that passes as a whole, but rose throughout one test. */
void plim_markers_apply(struct plim_finding *finding, const struct plim_recording *recording,
                        struct plim_caution caution);
/* Puts in doubt a resident size that rises because a large block is being used up. */
void plim_pools_find(struct plim_context *context);
/* Marks a heap that keeps what a burst brought. */
void plim_retention_find(struct plim_context *context);
/* Confirms, and finds the line of, blocks that pile up while their bytes seem steady. */
void plim_blocks_weigh(struct plim_context *context);
/* Tells leak from backlog in each growing series. */
void plim_kinds_tell(struct plim_context *context);
/* Applies the budgets and the allowances. */
void plim_rules_apply(struct plim_context *context);
/* Gives the result its verdict and its reason, and has the warnings added. */
void plim_verdict_reach(struct plim_context *context);
void plim_warnings_add(const struct plim_context *context);

#endif
