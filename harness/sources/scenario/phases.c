#include "harness/sources/scenario/phases.h"

enum {
    BURST_PACE = 2,
    BURSTS_PER_CYCLE = 4, /* a burst is the last quarter of a cycle's operations */
    CYCLES_PER_JOB = 2,   /* in the scenario's nominal length */
};

/* Earlier bursts have been made up for, so the clock shows what an operation nominally takes. */
static double time_saved(const struct plim_session *session, uint64_t burst_ops)
{
    const double saved_ops = (double)burst_ops * (1 - 1.0 / BURST_PACE);
    return saved_ops * session->seconds / ((double)session->ops - saved_ops);
}

int plim_phases_run(struct plim_session *session, const struct plim_job *job, uint64_t ops)
{
    const uint64_t burst = 1 + (job->ops - 1) / CYCLES_PER_JOB / BURSTS_PER_CYCLE;
    const uint64_t cycle = burst * BURSTS_PER_CYCLE;
    int rc = 0;
    for (const uint64_t end = session->ops + ops; rc == 0 && session->ops < end;) {
        const uint64_t place = session->ops % cycle;
        /* Idling comes before the next operation, so that a sample is always taken under load. */
        if (place == 0 && session->ops > 0)
            rc = plim_session_idle(session, time_saved(session, burst));
        const bool bursting = place >= cycle - burst;
        const uint64_t in_phase = (bursting ? cycle : cycle - burst) - place;
        const uint64_t left = end - session->ops;
        if (rc == 0)
            rc = plim_session_run(session, in_phase < left ? in_phase : left,
                                  bursting ? BURST_PACE : 1);
    }
    return rc;
}
