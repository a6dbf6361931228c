/* The one judge: a recording in, a verdict out. It does no I/O and reads no clock. */
#ifndef PLIM_JUDGE_JUDGE_H
#define PLIM_JUDGE_JUDGE_H

#include "harness/config/config.h"
#include "harness/model/result.h"

enum {
    /* A process fills its buffers in its first rounds. Twice the fewest for a trend outlast that.
     */
    PLIM_LEAST_SHORT_LIVED_POINTS = 12
};

/*
 * Judges result->recording and fills in the rest of the result, replacing an earlier judgement.
 * It marks the blamed frame of every stack, and changes the recording in no other way. It is
 * cheap enough to call after each stretch of a run.
 */
void plim_judge(struct plim_result *result, const struct plim_config *config);

/* Adds notes on the budgets and allowances that have expired or that nothing used. */
void plim_judge_rules(struct plim_report *report, const struct plim_config *config);

/* What a source that can still measure should do next. Each takes a judged result. */

/* Whether a series that counts has grown, even if the way the run ended decided the verdict. */
bool plim_judge_saw_growth(const struct plim_result *result);

/* Whether a longer run might change the verdict: it is unclear, or may yet level off. */
bool plim_judge_wants_longer(const struct plim_result *result);

/*
 * Whether the series at this position in the recording is worth every stack: it is growing or
 * retained, or its late floor is above its earlier ceiling. Meant for the leads too.
 */
bool plim_judge_suspects(const struct plim_result *result, size_t series);

/*
 * Whether the closest profiles settle it: the sites account for the growth of each suspect series
 * that has a profile, no more and no less, or show that there is none. If not, look for longer.
 */
bool plim_judge_explained(const struct plim_result *result);

#endif
