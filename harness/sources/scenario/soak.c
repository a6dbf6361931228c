#include "harness/sources/scenario/soak.h"

#include "harness/judge/judge.h"
#include "harness/sources/scenario/phases.h"
#include "harness/sources/scenario/rounds.h"
#include "harness/util/interrupt.h"
#include "harness/util/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 512,      /* aimed at over the whole, where the bounds on a round allow */
    ROUND_GROWTH = 24, /* a round is at most about this part of the run so far */
    DUMPS = 64,        /* over the whole */

    /* In nominal lengths. */
    LONGEST_VIRTUAL_ROUND = 16,
    LONGEST_OVERTIME = 8, /* as in the gate */
};

/* Wall seconds. */
static const double shortest_round = 0.005;
static const double longest_round = 5;
static const double request_seconds = 0.1; /* how soon a signal or the end of the time is seen */
static const double grace_seconds = 5;
static const double overtime_seconds = 10;

/* The virtual clock counts nanoseconds in 63 bits, which last 292 years; a drain needs some too. */
static const double clock_limit_seconds = 100 * 365.25 * 86400;
/* Below this, jemalloc's samples are too few to say who holds the heap. */
static const double sampled_heap_bytes = 4e6;

struct run {
    struct plim_soak *soak;
    struct plim_result *result;
    struct plim_session session;
    struct plim_random random;
    double began;
    double ops_per_second; /* wall; of late */
    double dumped_share;
    double dumped_bytes;
    bool stopped; /* the load cannot go on, though the scenario can still be drained */
};

void plim_soak_describe(const struct plim_soak *soak, struct plim_recording *recording)
{
    plim_job_describe(soak->job, recording);
    recording->memory_limit = soak->options->max_memory;

    /* The phases change the figures, so a soak is comparable with other soaks only. */
    char *settings = recording->settings;
    recording->settings = settings != NULL ? plim_format("%s soak", settings) : plim_strdup("soak");
    free(settings);
    char *gate = recording->reproduce;
    recording->reproduce =
        plim_format("plimsoll soak%s --for %.15gs%s", gate + strlen("plimsoll run"), soak->seconds,
                    soak->clock == PLIM_CLOCK_VIRTUAL ? " --virtual" : "");
    free(gate);
}

/* From 0 to 1, and beyond in overtime. */
static double share_done(const struct run *run)
{
    const bool is_virtual = run->soak->clock == PLIM_CLOCK_VIRTUAL;
    return (is_virtual ? run->session.seconds : plim_now() - run->began) / run->soak->seconds;
}

/* Never 0, which to the journal means that the recording is over. */
static double seconds_left(const struct run *run)
{
    const double share = share_done(run);
    const double left = share > 0 ? (plim_now() - run->began) * (1 - share) / share : NAN;
    return (left <= 0 ? request_seconds : left) + run->soak->seconds_after;
}

static void renew_deadline(struct run *run)
{
    run->session.deadline = plim_now() + run->soak->options->timeout;
}

/*
 * Rounds start short and lengthen, so that a fast leak has many samples before it meets a limit.
 * In virtual time they do not depend on the machine's speed, and one seed gives one recording.
 */
static uint64_t next_round(struct run *run)
{
    const struct plim_soak *soak = run->soak;
    const double done = (double)run->session.ops;
    double ops = done / ROUND_GROWTH;
    double until_end = INFINITY;
    if (soak->clock == PLIM_CLOCK_WALL) {
        const double seconds = fmin(fmax(soak->seconds / ROUNDS, shortest_round), longest_round);
        ops = fmin(ops, run->ops_per_second * seconds);
    } else if (share_done(run) > 0 && share_done(run) < 1) {
        const double whole = done / share_done(run);
        ops = fmin(ops, fmin(whole / ROUNDS, LONGEST_VIRTUAL_ROUND * (double)soak->job->ops));
        until_end = ceil(whole - done);
    }
    /* At random, so that a periodic workload, or the phases, cannot alias into a trend. */
    return (uint64_t)fmax(1, fmin(ops * (0.5 + plim_random_unit(&run->random)), until_end));
}

static int run_round(struct run *run, uint64_t ops)
{
    struct plim_session *session = &run->session;
    const uint64_t end = session->ops + ops;
    int rc = 0;
    while (rc == 0 && session->ops < end && plim_interrupted() == 0) {
        const double began = plim_now();
        const double piece = fmin((double)(end - session->ops),
                                  fmax(1, floor(run->ops_per_second * request_seconds)));
        renew_deadline(run);
        rc = plim_phases_run(session, run->soak->job, (uint64_t)piece);
        run->ops_per_second = piece / fmax(plim_now() - began, 1e-6);
    }
    return rc < 0 ? rc : plim_session_sample(session, PLIM_PHASE_LOAD);
}

/* Sampled stacks can name a leak that starts too late to be replayed, or after a kill. */
static int dump_if_due(struct run *run)
{
    const double heap = (double)run->session.client.totals.heap_bytes;
    const bool due =
        share_done(run) >= run->dumped_share + 1.0 / DUMPS || heap >= 1.125 * run->dumped_bytes;
    if (heap < sampled_heap_bytes || !due)
        return 0;
    run->dumped_share = share_done(run);
    run->dumped_bytes = heap;
    return plim_session_dump(&run->session, PLIM_PHASE_LOAD);
}

static void cut_short(struct run *run, const char *cause)
{
    plim_recording_end(&run->result->recording, PLIM_ENDING_CUT_SHORT,
                       "The soak was stopped after %s by %s.",
                       plim_show_duration(plim_now() - run->began).text, cause);
    run->stopped = true;
}

static void take_stock(struct run *run)
{
    struct plim_recording *recording = &run->result->recording;
    recording->ops = (double)run->session.ops;
    recording->seconds = run->session.seconds;
    recording->wall_seconds = plim_now() - run->began;
    /* The nominal length marks the end of warm-up. After it, a soak's figures are of the whole. */
    if (recording->ops >= recording->nominal_ops)
        recording->nominal_ops = NAN;
}

static void check_limits(struct run *run)
{
    struct plim_recording *recording = &run->result->recording;
    const struct plim_soak *soak = run->soak;
    if (plim_session_over_cap(&run->session) ||
        plim_scenario_past_ceiling(run->result, soak->options->config)) {
        run->stopped = true;
    } else if (run->session.seconds > clock_limit_seconds) {
        plim_recording_note(recording, "The soak was ended after 100 years of virtual time.");
        run->stopped = true;
    } else if (soak->clock == PLIM_CLOCK_VIRTUAL && run->session.seconds == 0 &&
               run->session.ops >= soak->job->ops) {
        plim_recording_end(recording, PLIM_ENDING_FAILED,
                           "Its virtual clock stands still, so virtual time cannot pass: call "
                           "plim_run_advance() in its step, or leave out --virtual.");
        run->stopped = true;
    }
}

static int run_and_record(struct run *run)
{
    int rc = run_round(run, next_round(run));
    if (rc == 0)
        rc = dump_if_due(run);
    take_stock(run);
    if (rc < 0)
        return rc;
    check_limits(run);
    struct plim_error err; /* the journal reports it when the command ends */
    if (plim_journal_record(run->soak->journal, run->soak->position, run->result, seconds_left(run),
                            &err) < 0) {
        cut_short(run, "a failure of the store");
    } else if (plim_interrupted() != 0 && !run->stopped) {
        char signal_name[16];
        snprintf(signal_name, sizeof signal_name, "SIG%s", sigabbrev_np(plim_interrupted()));
        cut_short(run, signal_name);
    }
    return 0;
}

/* A soak that is shorter than the gate goes on a little where the gate would. */
static bool wants_overtime(struct run *run)
{
    if (run->session.ops / LONGEST_OVERTIME >= run->soak->job->ops)
        return false;
    plim_judge(run->result, run->soak->options->config);
    return plim_judge_wants_longer(run->result);
}

static int run_load(struct run *run)
{
    int rc = 0;
    while (rc == 0 && !run->stopped && share_done(run) < 1)
        rc = run_and_record(run);
    const double limit = plim_now() + overtime_seconds;
    while (rc == 0 && !run->stopped && plim_now() < limit && wants_overtime(run)) {
        const uint64_t doubled = 2 * run->session.ops;
        do
            rc = run_and_record(run);
        while (rc == 0 && !run->stopped && plim_now() < limit && run->session.ops < doubled);
    }
    return rc;
}

static void run_scenario(struct run *run)
{
    struct plim_session *session = &run->session;
    int rc = plim_session_setup(session);
    if (rc == 0)
        rc = plim_session_sample(session, PLIM_PHASE_BEFORE);
    const uint64_t allocations_before = session->client.totals.allocations;
    if (rc == 0)
        rc = run_load(run);
    if (rc < 0)
        return;
    run->result->recording.allocations =
        (double)(session->client.totals.allocations - allocations_before);
    renew_deadline(run);
    if (plim_session_drain(session) == 0 && plim_session_sample(session, PLIM_PHASE_REST) == 0)
        plim_session_teardown(session);
}

static void commit_the_end(const struct plim_soak *soak, struct plim_result *result)
{
    struct plim_error err; /* the journal reports it when the command ends */
    plim_journal_record(soak->journal, soak->position, result, 0, &err);
}

void plim_soak_run(struct plim_soak *soak, struct plim_result *result)
{
    struct plim_recording *recording = &result->recording;
    struct run run = {.soak = soak,
                      .result = result,
                      .random = plim_round_random(soak->job->seed),
                      .began = plim_now()};
    const struct plim_session_options limits = {.timeout = soak->options->timeout,
                                                .max_memory = soak->options->max_memory,
                                                .grace = grace_seconds,
                                                .stdout_fd = soak->options->stdout_fd};
    if (plim_session_open(&run.session, soak->job, &limits, recording) == 0)
        run_scenario(&run);
    plim_session_conclude(&run.session);
    if (recording->ending == PLIM_ENDING_COMPLETE && !run.stopped &&
        recording->ops < recording->nominal_ops)
        plim_recording_note(
            recording, "It did fewer operations than the %s of `plimsoll run`; soak it longer.",
            plim_show_number(recording->nominal_ops).text);
    if (recording->ending != PLIM_ENDING_CUT_SHORT)
        recording->nominal_ops = NAN;
    commit_the_end(soak, result);
    soak->suspects = plim_client_suspects(&run.session.client, result);
    plim_session_close(&run.session);
}

/* The share of the growth that the sites account for, in the series where that is highest. */
static double best_explained(const struct plim_result *result)
{
    double best = 0;
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements)
        best = fmax(best, judgement->verdict == PLIM_GROWING ? judgement->explained : 0);
    return best;
}

void plim_soak_blame(struct plim_soak *soak, struct plim_result *result)
{
    struct plim_recording *recording = &result->recording;
    const bool measured = result->verdict != PLIM_ERROR && result->verdict != PLIM_STALLED;
    if (soak->suspects.resources == 0 || !measured || !isnan(recording->nominal_ops))
        return;
    const size_t sampled_profiles = recording->profiles.count;
    const double sampled_share = best_explained(result);

    /* An exact look at the start of the run is worth less than samples that saw the growth. */
    struct plim_measure_options options = *soak->options;
    options.load = plim_phases_run;
    options.progress = NULL;
    plim_scenario_blame(soak->job, &options, soak->suspects, (uint64_t)recording->ops, result);
    while (best_explained(result) < sampled_share / 2 &&
           recording->profiles.count > sampled_profiles)
        plim_profile_fini(&recording->profiles.items[--recording->profiles.count]);
    if (plim_interrupted() == 0)
        soak->suspects.resources = 0;
    commit_the_end(soak, result);
}
