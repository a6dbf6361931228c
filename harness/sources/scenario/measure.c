#include "harness/sources/scenario/measure.h"

#include "harness/judge/judge.h"
#include "harness/sources/scenario/rounds.h"
#include "harness/sources/scenario/session.h"
#include "harness/util/interrupt.h"
#include "harness/util/units.h"

#include <math.h>
#include <stdlib.h>

enum {
    NOMINAL_ROUNDS = 128,
    DOUBLING_ROUNDS = 64,
    DOUBLINGS = 3,
    FEWEST_POINTS = 32, /* for a run that ends at a limit to be judged as it is */
};

/* From here up, jemalloc's samples are enough to draw a heap by. */
#define SAMPLED_HEAP_BYTES 16e6
/* What a cheap profile may take of a small one. A stack costs about 0.4 microseconds. */
#define CHEAP_ALLOCATIONS 100e3
#define CHEAP_SECONDS 0.05

/* Counts at which a growing run is ended, before the kernel refuses it more and its step fails. */
static const struct {
    const char *series;
    double count;
} ceilings[] = {{PLIM_FDS, 12000}, {PLIM_THREADS, 2000}, {PLIM_MAPPINGS, 8000}};

struct detection {
    const struct plim_job *job;
    const struct plim_measure_options *options;
    struct plim_result *result;
    struct plim_session session;
    struct plim_random random;
    bool stopped; /* the load cannot go on, though the scenario can still be drained */
};

static double latest(const struct plim_recording *recording, const char *name)
{
    const struct plim_series *series = plim_recording_find(recording, name);
    return series != NULL && series->points.count > 0
               ? series->points.items[series->points.count - 1].value
               : NAN;
}

bool plim_scenario_past_ceiling(struct plim_result *result, const struct plim_config *config)
{
    struct plim_recording *recording = &result->recording;
    for (size_t i = 0; i < PLIM_LEN(ceilings); i++) {
        const double count = latest(recording, ceilings[i].series);
        if (!(count > ceilings[i].count))
            continue;
        plim_judge(result, config);
        const struct plim_judgement *judged = plim_result_judgement(result, ceilings[i].series);
        if (judged != NULL && judged->verdict == PLIM_GROWING) {
            plim_recording_note(recording, "The run was ended early, at %s %s.",
                                plim_show_number(count).text, ceilings[i].series);
            return true;
        }
    }
    return false;
}

static int run_stretch(struct detection *run, uint64_t to, unsigned rounds)
{
    struct plim_session *session = &run->session;
    struct plim_recording *recording = &run->result->recording;
    const uint64_t from = session->ops;
    for (unsigned round = 1; round <= rounds && !run->stopped; round++) {
        const uint64_t end = plim_round_end(&run->random, from, to, round, rounds);
        if (end <= session->ops)
            continue;
        int rc = plim_session_run(session, end - session->ops, 1);
        if (rc == 0)
            rc = plim_session_sample(session, PLIM_PHASE_LOAD);
        recording->ops = (double)session->ops;
        recording->seconds = session->seconds;
        if (rc < 0)
            return rc;
        run->stopped = plim_session_over_cap(session) ||
                       plim_scenario_past_ceiling(run->result, run->options->config);
        if (run->options->progress != NULL)
            run->options->progress(recording->name, "measuring", end, to);
    }
    return 0;
}

/* A doubling takes as long as all before it, and must leave time for the drain. */
static bool may_double(struct detection *run, double started)
{
    plim_judge(run->result, run->options->config);
    if (run->stopped || !plim_judge_wants_longer(run->result) || run->session.ops > UINT64_MAX / 2)
        return false;
    if (started + (plim_now() - started) * 3 < run->session.deadline)
        return true;
    plim_recording_note(&run->result->recording,
                        "A longer run might have told more, but --timeout left no room for it.");
    return false;
}

static int dump_if_large(struct detection *run, enum plim_phase phase)
{
    const struct plim_series *heap = plim_recording_find(&run->result->recording, PLIM_HEAP_BYTES);
    if (run->options->profiling == PLIM_PROFILE_NONE ||
        !(plim_points_max(&heap->points) >= SAMPLED_HEAP_BYTES))
        return 0;
    return plim_session_dump(&run->session, phase);
}

static int run_load(struct detection *run, uint64_t ops)
{
    const double started = plim_now();
    const uint64_t allocations_before = run->session.client.totals.allocations;
    int rc = run_stretch(run, ops, NOMINAL_ROUNDS);
    if (rc == 0 && run->session.ops == run->job->ops)
        run->result->recording.allocations =
            (double)(run->session.client.totals.allocations - allocations_before);
    for (unsigned doubling = 0; rc == 0; doubling++) {
        rc = dump_if_large(run, PLIM_PHASE_LOAD);
        if (rc < 0 || doubling == DOUBLINGS || !may_double(run, started))
            break;
        rc = run_stretch(run, run->session.ops * 2, DOUBLING_ROUNDS);
    }
    return rc;
}

static int run_scenario(struct detection *run, uint64_t ops)
{
    struct plim_session *session = &run->session;
    int rc = plim_session_setup(session);
    if (rc == 0)
        rc = plim_session_sample(session, PLIM_PHASE_BEFORE);
    if (rc == 0)
        rc = run_load(run, ops);
    if (rc == 0)
        rc = plim_session_drain(session);
    if (rc == 0)
        rc = plim_session_sample(session, PLIM_PHASE_REST);
    if (rc == 0)
        rc = dump_if_large(run, PLIM_PHASE_REST);
    return rc < 0 ? rc : plim_session_teardown(session);
}

/* Records and judges `ops` operations, or more. Returns what there should be stacks of. */
static struct plim_track_set detect(const struct plim_job *job,
                                    const struct plim_measure_options *options, uint64_t ops,
                                    struct plim_result *result)
{
    struct plim_recording *recording = &result->recording;
    plim_job_describe(job, recording);
    recording->memory_limit = options->max_memory;
    struct detection run = {
        .job = job, .options = options, .result = result, .random = plim_round_random(job->seed)};
    const struct plim_session_options limits = {.timeout = options->timeout,
                                                .max_memory = options->max_memory,
                                                .stdout_fd = options->stdout_fd};
    if (plim_session_open(&run.session, job, &limits, recording) == 0)
        run_scenario(&run, ops);
    plim_session_conclude(&run.session);
    plim_judge(result, options->config);
    const struct plim_track_set suspects = plim_client_suspects(&run.session.client, result);
    plim_session_close(&run.session);
    return suspects;
}

/* The cap came so early that there are too few samples to tell a leak from a large appetite. */
static bool needs_finer_rounds(const struct plim_recording *recording)
{
    const struct plim_series *heap = plim_recording_find(recording, PLIM_HEAP_BYTES);
    return recording->ending == PLIM_ENDING_MEMORY_CAP && heap != NULL &&
           heap->points.count < FEWEST_POINTS && recording->ops > (double)heap->points.count + 1;
}

static void restart(struct plim_result *result)
{
    struct plim_result fresh;
    plim_result_init(&fresh, result->recording.name);
    plim_result_fini(result);
    *result = fresh;
}

/* How much of the load a replay can repeat without meeting the same end. */
static uint64_t safe_length(const struct plim_recording *recording)
{
    const struct plim_series *heap = plim_recording_find(recording, PLIM_HEAP_BYTES);
    return heap != NULL && heap->points.count > 0
               ? (uint64_t)heap->points.items[heap->points.count - 1].ops
               : 0;
}

static void profile_cheaply(const struct plim_job *job, const struct plim_measure_options *options,
                            double seconds, struct plim_result *result)
{
    const struct plim_recording *recording = &result->recording;
    const double share = fmin(CHEAP_ALLOCATIONS / recording->allocations, CHEAP_SECONDS / seconds);
    if (plim_recording_whole(recording, PLIM_HEAP_BYTES) == NULL)
        plim_scenario_profile(job, options, (struct plim_track_set){0},
                              (uint64_t)ceil(fmin(share, 1) * (double)job->ops), result);
}

static bool is_measured(const struct plim_result *result)
{
    return result->verdict != PLIM_ERROR && result->verdict != PLIM_STALLED &&
           plim_interrupted() == 0;
}

/* The judge's reason, had the load only been stopped; NULL unless that is growth. */
static char *growth_before_failure(struct plim_result *result, const struct plim_config *config)
{
    result->recording.ending = PLIM_ENDING_CUT_SHORT;
    plim_judge(result, config);
    char *reason = result->verdict == PLIM_GROWING ? plim_strdup(result->reason) : NULL;
    result->recording.ending = PLIM_ENDING_FAILED;
    plim_judge(result, config);
    return reason;
}

/* A leak often ends in a failure, when something runs out. It stays an error, but gets its line. */
static void explain_failure(const struct plim_job *job, const struct plim_measure_options *options,
                            struct plim_track_set suspects, double seconds,
                            struct plim_result *result)
{
    char *growth = growth_before_failure(result, options->config);
    const bool timed_out = options->timeout > 0 && seconds >= options->timeout;
    if (growth != NULL && suspects.resources != 0 && !timed_out) {
        plim_scenario_blame(job, options, suspects, safe_length(&result->recording), result);
        free(growth);
        growth = growth_before_failure(result, options->config);
    }
    if (growth != NULL) {
        plim_recording_note(&result->recording, "Up to then it was growing: %s", growth);
        plim_judge(result, options->config);
    }
    free(growth);
}

void plim_scenario_measure(const struct plim_job *job, const struct plim_measure_options *options,
                           struct plim_result *result)
{
    const double started = plim_now();
    struct plim_track_set suspects = detect(job, options, job->ops, result);
    if (needs_finer_rounds(&result->recording)) {
        const uint64_t reached = (uint64_t)result->recording.ops;
        restart(result);
        suspects = detect(job, options, reached + 1, result);
    }
    const double seconds = plim_now() - started;
    const uint64_t length = safe_length(&result->recording);

    if (is_measured(result)) {
        if (options->profiling == PLIM_PROFILE_EXACT)
            plim_scenario_profile(job, options, suspects, length, result);
        else if (suspects.resources != 0)
            plim_scenario_blame(job, options, suspects, length, result);
        else if (options->profiling == PLIM_PROFILE_CHEAP)
            profile_cheaply(job, options, seconds, result);
    } else if (result->recording.ending == PLIM_ENDING_FAILED && plim_interrupted() == 0) {
        explain_failure(job, options, suspects, seconds, result);
    }
    result->recording.wall_seconds = plim_now() - started;
}
