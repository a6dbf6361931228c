/*
 * Calls cannot be replayed, so totals and stacks are taken in the one run. The probe has taken
 * every stack since the program started, and so knows the blocks that a fixture made.
 */
#include "harness/sources/assertion/monitor.h"

#include "harness/inprocess/assertion/guest.h"
#include "harness/inprocess/assertion/protocol.h"
#include "harness/judge/judge.h"
#include "harness/sources/scenario/measure.h"
#include "harness/sources/scenario/rounds.h"
#include "harness/util/interrupt.h"
#include "harness/util/units.h"

#include <errno.h>
#include <math.h>
#include <sys/resource.h>

enum {
    FEWEST_CALLS = 32,
    FIRST_ROUNDS = 96,
    DOUBLING_ROUNDS = 48,
    DOUBLINGS = 3,
};

/* What has leaked stays with the test program, which has other tests to run. */
#define MOST_GROWTH_BYTES (512.0 * 1024 * 1024)

struct trial {
    struct plim_client client;
    const struct plim_config *config;
    struct plim_result *result;
    struct plim_random random;
    double started;
    double most_fds;
    uint64_t calls; /* made so far */
    bool stopped;
    struct plim_error err;
};

/* A function that hangs is left to the test runner, which can end the whole program. */
static int wait_for_test(struct plim_channel *channel, struct plim_error *err)
{
    const int rc = plim_wait_readable(channel->fd, INFINITY);
    return rc < 0 ? plim_error_set(err, rc, "cannot wait for the test") : 0;
}

static int look(struct trial *trial, enum plim_phase phase)
{
    struct plim_client *client = &trial->client;
    const struct plim_moment moment = {phase, (double)trial->calls, plim_now() - trial->started};
    client->recording->ops = moment.ops;
    client->recording->seconds = client->recording->wall_seconds = moment.seconds;
    const int rc = plim_client_sample(client, moment, &trial->err);
    /* Nothing brings the test's other threads to rest. */
    client->runs_freely = client->totals.threaded;
    return rc < 0 ? rc : plim_client_snapshot(client, moment, &trial->err);
}

/* At its limit a leak of descriptors would level off, and so pass. */
static bool is_short_of_fds(struct trial *trial)
{
    struct plim_recording *recording = &trial->result->recording;
    const struct plim_series *fds = plim_recording_find(recording, PLIM_FDS);
    if (!(plim_points_max(&fds->points) >= trial->most_fds))
        return false;
    plim_judge(trial->result, trial->config);
    if (trial->result->verdict != PLIM_GROWING)
        plim_recording_end(recording, PLIM_ENDING_FAILED,
                           "the calls used up the process's descriptors; ask for fewer calls to "
                           "see the line");
    return true;
}

static bool must_stop(struct trial *trial)
{
    struct plim_recording *recording = &trial->result->recording;
    const double before = plim_recording_find(recording, PLIM_HEAP_BYTES)->before;
    if ((double)trial->client.totals.heap_bytes - before <= MOST_GROWTH_BYTES)
        return is_short_of_fds(trial) || plim_scenario_past_ceiling(trial->result, trial->config);
    plim_recording_end(recording, PLIM_ENDING_MEMORY_CAP,
                       "The calls added more than %s to the heap.",
                       plim_show_bytes(MOST_GROWTH_BYTES).text);
    return true;
}

static int run_stretch(struct trial *trial, uint64_t to, unsigned rounds)
{
    const uint64_t from = trial->calls;
    for (unsigned round = 1; round <= rounds && !trial->stopped; round++) {
        const uint64_t end = plim_round_end(&trial->random, from, to, round, rounds);
        if (end <= trial->calls)
            continue;
        const struct plim_request request = {PLIM_ASK_CALLS, .a = end - trial->calls};
        int rc = plim_client_call(&trial->client, request, &trial->err);
        trial->calls = end;
        if (rc == 0)
            rc = look(trial, PLIM_PHASE_LOAD);
        if (rc < 0)
            return rc;
        trial->stopped = must_stop(trial);
    }
    return 0;
}

static int run_calls(struct trial *trial, uint64_t calls)
{
    if (calls < FEWEST_CALLS || calls > INT64_MAX >> DOUBLINGS)
        return plim_error_set(&trial->err, -EINVAL, "a verdict takes %d calls or more",
                              FEWEST_CALLS);
    const struct plim_track_set all = {PLIM_GUEST_RESOURCES, PLIM_ALL_CLASSES};
    int rc = plim_client_hello(&trial->client, &trial->err);
    if (rc == 0)
        rc = plim_client_track(&trial->client, all, &trial->err);
    if (rc == 0)
        rc = look(trial, PLIM_PHASE_BEFORE);
    if (rc == 0 && plim_recording_find(trial->client.recording, PLIM_FDS) == NULL)
        rc = plim_error_set(&trial->err, -EACCES, "the test's descriptors cannot be read in /proc");
    if (rc == 0)
        rc = run_stretch(trial, calls, FIRST_ROUNDS);
    for (unsigned doubling = 0; rc == 0 && doubling < DOUBLINGS && !trial->stopped; doubling++) {
        plim_judge(trial->result, trial->config);
        if (!plim_judge_wants_longer(trial->result))
            break;
        rc = run_stretch(trial, trial->calls * 2, DOUBLING_ROUNDS);
    }
    return rc;
}

bool plim_monitor_measure(int fd, pid_t pid, uint64_t calls, const struct plim_config *config,
                          struct plim_result *result)
{
    struct plim_recording *recording = &result->recording;
    recording->clock = PLIM_CLOCK_WALL;
    recording->nominal_ops = (double)calls;
    struct trial trial = {
        .config = config, .result = result, .random = plim_round_random(1), .started = plim_now()};
    plim_client_init(&trial.client, fd, pid, wait_for_test, recording);

    /* A leak of descriptors should be seen as one before it turns into a failing call. */
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    const struct rlimit most = {files.rlim_max, files.rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
    const bool raised = prlimit(pid, RLIMIT_NOFILE, &most, NULL) == 0;
    trial.most_fds = 0.9 * (double)(raised ? files.rlim_max : files.rlim_cur);
    const int rc = run_calls(&trial, calls);
    if (rc < 0)
        plim_recording_end(recording, PLIM_ENDING_FAILED, "%s", trial.err.message);
    if (raised)
        prlimit(pid, RLIMIT_NOFILE, &files, NULL);

    plim_judge(result, config);
    if (result->verdict == PLIM_STEADY)
        plim_channel_ask(&trial.client.channel, (struct plim_request){.type = PLIM_ASK_PASS},
                         &trial.err);
    plim_client_fini(&trial.client);
    return rc != -EPIPE;
}
