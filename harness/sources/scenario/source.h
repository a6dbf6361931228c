/* A scenario as a source: it takes a count of operations, can be drained, and can be replayed. */
#ifndef PLIM_SOURCES_SCENARIO_SOURCE_H
#define PLIM_SOURCES_SCENARIO_SOURCE_H

#include "harness/measure/source.h"
#include "harness/sources/scenario/session.h"

enum plim_load_shape {
    PLIM_LOAD_STEADY,
    PLIM_LOAD_PHASES, /* of a soak; see phases.h. The timeout is then for each step and drain */
};

/* It must stay where it is. Once it has been measured there is nothing to release. */
struct plim_scenario_source {
    struct plim_source source;
    struct plim_target target;
    const struct plim_job *job;
    enum plim_load_shape shape;
    struct plim_session_options options;

    struct plim_session session;
    int null_fd; /* where a replay's output goes, or -1 */
};

/* Under a wrapper there is no probe, and so no samples and no replay. */
void plim_scenario_source_init(struct plim_scenario_source *scenario, const struct plim_job *job,
                               enum plim_load_shape shape,
                               const struct plim_session_options *options);

/* Completes a plan with the job's length and seed. A soak's plan has its length in time already. */
void plim_scenario_plan(const struct plim_job *job, struct plim_plan *plan);

/* Fills in a new recording's seed, settings and `reproduce`, for a run by that plan. */
void plim_scenario_describe(const struct plim_job *job, const struct plim_plan *plan,
                            struct plim_recording *recording);

#endif
