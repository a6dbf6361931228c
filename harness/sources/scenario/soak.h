/* One scenario under a varying load for a given time, with every sample going to a journal. */
#ifndef PLIM_SOURCES_SCENARIO_SOAK_H
#define PLIM_SOURCES_SCENARIO_SOAK_H

#include "harness/measure/journal.h"
#include "harness/sources/scenario/measure.h"

struct plim_soak {
    const struct plim_job *job;
    /* Its timeout is for each step, drain or replay, not for the whole. */
    const struct plim_measure_options *options;
    double seconds;
    enum plim_clock_kind clock; /* that `seconds` are on */
    double seconds_after;       /* wall time that the command needs once this soak is done */
    struct plim_journal *journal;
    size_t position; /* of the result, in the journal */

    struct plim_track_set suspects; /* set by plim_soak_run(): what there should be stacks of */
};

/* Fills in a new recording's seed, settings and `reproduce`. */
void plim_soak_describe(const struct plim_soak *soak, struct plim_recording *recording);

/*
 * Records and judges into a described result. A signal ends the load early, and the scenario is
 * still drained if that is quick. Any thread may call.
 */
void plim_soak_run(struct plim_soak *soak, struct plim_result *result);

/* Replays the load for the stacks of the suspects, if there are any, and judges again. */
void plim_soak_blame(struct plim_soak *soak, struct plim_result *result);

#endif
