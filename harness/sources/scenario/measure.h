/*
 * The gate for one scenario. Exact totals, which cost next to nothing, decide whether anything
 * grows. Only then is the scenario replayed with stacks, and only until they account for it.
 */
#ifndef PLIM_SOURCES_SCENARIO_MEASURE_H
#define PLIM_SOURCES_SCENARIO_MEASURE_H

#include "harness/config/config.h"
#include "harness/probe_client/client.h"
#include "harness/sources/scenario/job.h"

struct plim_session;

/* How much is to be learnt of who holds the heap, when nothing grows. */
enum plim_profiling {
    PLIM_PROFILE_NONE,
    PLIM_PROFILE_CHEAP, /* samples of a large heap, or a short replay of a small one */
    PLIM_PROFILE_EXACT, /* a replay of the whole run, with every stack */
};

struct plim_measure_options {
    const struct plim_config *config;
    double timeout;    /* seconds, for the run and again for a replay */
    double max_memory; /* bytes */
    int stdout_fd;     /* as in a plim_launch */
    enum plim_profiling profiling;
    /* Called after each round, on the measuring thread; may be NULL. */
    void (*progress)(const char *name, const char *doing, uint64_t ops, uint64_t target);
    /* Runs the next `ops` operations of a replay; NULL for a steady pace. */
    int (*load)(struct plim_session *session, const struct plim_job *job, uint64_t ops);
};

/* Records and judges into a new result. After a signal it returns early. Any thread may call. */
void plim_scenario_measure(const struct plim_job *job, const struct plim_measure_options *options,
                           struct plim_result *result);

/* The closer look alone: replays at most `ops` operations for the stacks of `suspects`, and judges.
 */
void plim_scenario_blame(const struct plim_job *job, const struct plim_measure_options *options,
                         struct plim_track_set suspects, uint64_t ops, struct plim_result *result);

/* The same, for all of the heap and the timers besides `suspects`, and for all of `ops`. */
void plim_scenario_profile(const struct plim_job *job, const struct plim_measure_options *options,
                           struct plim_track_set suspects, uint64_t ops,
                           struct plim_result *result);

/* Whether descriptors, threads or mappings grow so high that the load must end. Adds a note. */
bool plim_scenario_past_ceiling(struct plim_result *result, const struct plim_config *config);

#endif
