/*
 * The closer look. A scenario is run again from operation 0, because tracking that began in
 * mid-run would miss the frees of older blocks and make a steady cache seem to grow.
 */
#include "harness/judge/judge.h"
#include "harness/sources/scenario/measure.h"
#include "harness/sources/scenario/rounds.h"
#include "harness/sources/scenario/session.h"
#include "harness/util/interrupt.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    FIRST_ROUNDS = 48,
    DOUBLING_ROUNDS = 24,
    FIRST_SHARE = 8,     /* a look for blame begins with an eighth of the nominal length */
    SHORTEST_LOOK = 512, /* operations */
    CAP_FACTOR = 3,      /* the probe's tables can take more than the smallest blocks do */
};

struct replay {
    const struct plim_job *job;
    const struct plim_measure_options *options;
    struct plim_track_set suspects;
    uint64_t first_ops; /* doubled up to most_ops ... */
    uint64_t most_ops;
    bool until_explained; /* ... or only until the sites account for the growth */
    bool decides;         /* something is suspect, so there can be no pass without it */
};

static int run_stretch(const struct replay *replay, struct plim_session *session,
                       struct plim_random *random, uint64_t to)
{
    const uint64_t from = session->ops;
    const unsigned rounds = from == 0 ? FIRST_ROUNDS : DOUBLING_ROUNDS;
    int rc = 0;
    for (unsigned round = 1; round <= rounds && rc == 0; round++) {
        const uint64_t end = plim_round_end(random, from, to, round, rounds);
        if (end <= session->ops)
            continue;
        rc = replay->options->load != NULL
                 ? replay->options->load(session, replay->job, end - session->ops)
                 : plim_session_run(session, end - session->ops, 1);
        if (rc == 0)
            rc = plim_session_snapshot(session, PLIM_PHASE_LOAD);
        if (replay->options->progress != NULL)
            replay->options->progress(replay->job->scenario->name, "taking stacks", end, to);
    }
    return rc;
}

static bool is_enough(const struct replay *replay, struct plim_result *result)
{
    if (!replay->until_explained)
        return false;
    plim_judge(result, replay->options->config);
    return plim_judge_explained(result);
}

static int run_scenario(const struct replay *replay, struct plim_session *session,
                        struct plim_result *result)
{
    struct plim_random random = plim_round_random(replay->job->seed);
    int rc = plim_session_track(session, replay->suspects);
    if (rc == 0)
        rc = plim_session_setup(session);
    if (rc == 0)
        rc = plim_session_snapshot(session, PLIM_PHASE_BEFORE);
    for (uint64_t to = replay->first_ops; rc == 0;) {
        rc = run_stretch(replay, session, &random, to);
        if (rc < 0 || to == replay->most_ops || is_enough(replay, result))
            break;
        to = to < replay->most_ops / 2 ? to * 2 : replay->most_ops;
    }
    if (rc == 0)
        rc = plim_session_drain(session);
    if (rc == 0)
        rc = plim_session_snapshot(session, PLIM_PHASE_REST);
    /* The teardown may have files or processes of the scenario's to remove. */
    if (rc == 0)
        rc = plim_session_track(session, (struct plim_track_set){0});
    return rc < 0 ? rc : plim_session_teardown(session);
}

static void run_replay(const struct replay *replay, struct plim_result *result)
{
    const int null = open("/dev/null", O_WRONLY | O_CLOEXEC); /* its output was seen already */
    const struct plim_session_options limits = {
        .timeout = replay->options->timeout,
        .max_memory = replay->options->max_memory * CAP_FACTOR,
        .stdout_fd = null > 0 ? null : replay->options->stdout_fd,
        .stderr_fd = null > 0 ? null : 0,
    };
    struct plim_session session;
    if (plim_session_open(&session, replay->job, &limits, &result->recording) == 0)
        run_scenario(replay, &session, result);
    if (session.ending == PLIM_ENDING_STALLED)
        plim_recording_end(&result->recording, session.ending, "%s", session.cause.message);
    else if (session.ending != PLIM_ENDING_COMPLETE)
        plim_recording_note(&result->recording, "The replay for stacks ended early: %s.",
                            session.cause.message);
    plim_session_close(&session);
    if (null >= 0)
        close(null);
    plim_judge(result, replay->options->config);
    if (replay->decides && session.ending != PLIM_ENDING_COMPLETE && result->verdict == PLIM_STEADY)
        plim_result_conclude(result, PLIM_INCONCLUSIVE,
                             "A part of the heap may be growing under a steady total, and the "
                             "replay that would tell ended early.");
}

void plim_scenario_blame(const struct plim_job *job, const struct plim_measure_options *options,
                         struct plim_track_set suspects, uint64_t ops, struct plim_result *result)
{
    struct replay replay = {job,
                            options,
                            suspects,
                            job->ops / FIRST_SHARE,
                            ops,
                            .until_explained = true,
                            .decides = suspects.resources != 0};
    if (replay.first_ops < SHORTEST_LOOK)
        replay.first_ops = SHORTEST_LOOK;
    /* What is retained shows only at rest after the burst, wherever in the run that came. */
    if (replay.first_ops > ops || result->kind == PLIM_KIND_RETENTION)
        replay.first_ops = ops;
    run_replay(&replay, result);

    const struct plim_judgement *heap = plim_result_judgement(result, PLIM_HEAP_BYTES);
    if (heap != NULL && heap->verdict == PLIM_GROWING && !(heap->explained >= 0.5) &&
        suspects.small_classes != PLIM_ALL_CLASSES && plim_interrupted() == 0) {
        replay.suspects.small_classes = PLIM_ALL_CLASSES;
        run_replay(&replay, result);
    }
}

void plim_scenario_profile(const struct plim_job *job, const struct plim_measure_options *options,
                           struct plim_track_set suspects, uint64_t ops, struct plim_result *result)
{
    const struct replay replay = {
        .job = job,
        .options = options,
        .suspects = {suspects.resources | PLIM_RESOURCE_BIT(PLIM_RESOURCE_HEAP) |
                         PLIM_RESOURCE_BIT(PLIM_RESOURCE_TIMERS),
                     PLIM_ALL_CLASSES},
        .first_ops = job->ops < ops ? job->ops : ops, /* a baseline's figures are taken there */
        .most_ops = ops,
        .decides = suspects.resources != 0,
    };
    run_replay(&replay, result);
}
