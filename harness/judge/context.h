/* What the parts of the judge share while they work on one result. */
#ifndef PLIM_JUDGE_CONTEXT_H
#define PLIM_JUDGE_CONTEXT_H

#include "harness/config/config.h"
#include "harness/judge/trend/trend.h"
#include "harness/model/result.h"

/* What is known of one series. */
struct plim_finding {
    const struct plim_series *series;
    struct plim_trend trend;
    struct plim_judgement judgement;
    double sensitivity;    /* per unit of the trend's axis, whichever that is */
    bool counts;           /* towards the verdict: it is judged, or has gone over a budget */
    bool hidden;           /* its total does not show the growth that a line's own series does */
    bool excused;          /* its growth is within a budget or allowed */
    bool stopped_by_limit; /* and its trend is that of the rise to there */
    bool stopped_by_load;  /* the same, where the load gave out in the extension */
    bool is_of_one_test;   /* the same, where only one of the tests that mark rose */
    double released; /* the share of its worst line's holdings that the drain gave back, or NAN */
    const struct plim_budget *exceeded;

    /* For retention. */
    const struct plim_series *burst;
    double burst_size;
    double retained;
};

struct plim_context {
    struct plim_result *result;
    const struct plim_recording *recording;
    const struct plim_config *config;
    PLIM_VEC(struct plim_finding) findings; /* of all but the leads; the heap first */
};

/* NULL if there is no such series. */
struct plim_finding *plim_context_find(const struct plim_context *context, const char *series);
/* The first finding with this verdict that counts, or NULL; one with a line to blame is preferred.
 */
const struct plim_finding *plim_context_first(const struct plim_context *context,
                                              enum plim_verdict verdict);

/* A view of the points up to then. */
struct plim_series plim_series_until(const struct plim_series *series, double seconds);

/* Whether this is the resident size, and it rises within blocks that were not touched before. */
bool plim_pool_is_filling(const struct plim_recording *recording, const struct plim_series *series);

/* The steps of a judgement, in their order. */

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
/* Adds the sites of each series that is not steady, and finds growth that only a line shows. */
void plim_sites_find(struct plim_context *context);
/* Tells leak from backlog in each growing series. */
void plim_kinds_tell(struct plim_context *context);
/* Applies the budgets and the allowances. */
void plim_rules_apply(struct plim_context *context);
/* Says why the growth of each site of the heap stays, and folds sites into their owners. */
void plim_stays_explain(struct plim_context *context);
/* Gives the result its verdict and its reason, and has the warnings added. */
void plim_verdict_reach(struct plim_context *context);
void plim_warnings_add(const struct plim_context *context);

/* Whether the closest profile of this series accounts for what it does. */
bool plim_sites_settle(const struct plim_result *result, const struct plim_judgement *judgement);

#endif
