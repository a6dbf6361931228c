/* What the parts of the judge share while they work on one result. */
#ifndef PLIM_JUDGE_FINDINGS_CONTEXT_H
#define PLIM_JUDGE_FINDINGS_CONTEXT_H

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

#endif
