#include "harness/sources/watch/watch.h"
#include "harness/cli/commands.h"
#include "harness/cli/records.h"
#include "harness/cli/rounds.h"
#include "harness/judge/trend/trend.h"
#include "harness/util/interrupt.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    DOUBLINGS = 3
};

/* A driver often fails because the program has died, which is then the better thing to say. */
static const double dying_seconds = 0.2;

static int check_usage(const struct plim_cli *cli, struct plim_rounds *rounds,
                       struct plim_error *err)
{
    if (cli->operands.words.count == 0)
        return plim_error_set(err, -EINVAL, "name the program to watch, after '--'");
    if (rounds->drive == NULL && rounds->every == 0 && rounds->ops_per_round > 0)
        return plim_error_set(err, -EINVAL,
                              "--ops-per-round counts the work of --drive; marks count their own");
    const int rc = plim_rounds_check(rounds, err);
    if (rc == 0 &&
        ((rounds->limit > 0 && rounds->limit < PLIM_TREND_LEAST_POINTS) ||
         (rounds->duration > 0 && rounds->duration < rounds->every * PLIM_TREND_LEAST_POINTS)))
        return plim_error_set(err, -EINVAL, "a verdict takes at least %d rounds",
                              PLIM_TREND_LEAST_POINTS);
    if (rc == 0 && cli->timeout > 0 && rounds->duration >= cli->timeout)
        return plim_error_set(err, -EINVAL,
                              "--timeout is for the whole run, so it must be longer "
                              "than --for");
    return rc;
}

static double rounds_left(const struct plim_rounds *rounds)
{
    const double done = (double)rounds->done;
    const double by_time = done * (rounds->duration / plim_rounds_seconds(rounds) - 1);
    return fmin(rounds->limit > 0 ? (double)rounds->limit - done : NAN,
                rounds->duration > 0 ? fmax(by_time, 0) : NAN);
}

static bool do_round(struct plim_watch *watch, struct plim_rounds *rounds)
{
    struct plim_error err;
    int rc = plim_rounds_next(rounds, watch->reaper.news_fd, watch->deadline, &err);
    if (rc == -EIO && rounds->done == 0 && plim_watch_await_listening(watch)) {
        plim_rounds_begin(rounds, rounds->stdout_fd);
        rc = plim_rounds_next(rounds, watch->reaper.news_fd, watch->deadline, &err);
    }
    if (rc < 0) {
        if (plim_watch_pause(watch, rc == -EIO ? dying_seconds : 0))
            plim_watch_end(watch, PLIM_ENDING_FAILED, "The load failed: %s.", err.message);
        return false;
    }
    const struct plim_moment moment = {PLIM_PHASE_LOAD, plim_rounds_ops(rounds),
                                       plim_rounds_seconds(rounds)};
    const double left = rounds_left(rounds);
    /* To the journal, no time left would mean that the recording is finished. */
    const double seconds_left = fmax(left * moment.seconds / (double)rounds->done, 1e-3);
    return plim_watch_sample(watch, moment, left, seconds_left);
}

static void run_rounds(struct plim_watch *watch, struct plim_rounds *rounds, bool open_ended)
{
    if (open_ended)
        rounds->limit = PLIM_ROUNDS_DEFAULT;
    if (rounds->duration == 0 && rounds->ops_per_round > 0)
        watch->nominal_ops = (double)rounds->limit * (double)rounds->ops_per_round;
    if (!plim_watch_await_ready(watch))
        return;
    plim_rounds_begin(rounds, watch->options.stdout_fd);
    for (unsigned doubling = 0;; doubling++) {
        while (plim_rounds_remain(rounds) && do_round(watch, rounds)) {
        }
        const bool has_time = plim_now() + 1.5 * plim_rounds_seconds(rounds) < watch->deadline;
        if (watch->over || !open_ended || doubling == DOUBLINGS || !has_time ||
            !plim_watch_wants_longer(watch, doubling == 0))
            return;
        rounds->limit *= 2;
    }
}

static void hint_at_rounds(void)
{
    fputs("plimsoll: still waiting for the program to call plim_mark_round(); for one that makes "
          "no marks, use --drive or --every\n",
          stderr);
}

static enum plim_round_source source_of(const struct plim_rounds *rounds)
{
    if (rounds->drive != NULL)
        return PLIM_ROUNDS_DRIVEN;
    return rounds->every > 0 ? PLIM_ROUNDS_TIMED : PLIM_ROUNDS_MARKED;
}

static int watch_main(struct plim_cli *cli)
{
    struct plim_rounds rounds = {0};
    struct plim_option table[PLIM_ROUNDS_TABLE_SIZE];
    plim_rounds_options(&rounds, table);
    const char *metrics_path = NULL;
    const struct plim_option own[] = {
        {"metrics", "FILE", "keep a Prometheus textfile current", .text = &metrics_path},
        {0},
    };
    if (!plim_cli_parse(cli, PLIM_TABLES(table, own)))
        return cli->status;
    const bool open_ended = rounds.limit == 0 && rounds.duration == 0;
    struct plim_error err;
    if (check_usage(cli, &rounds, &err) < 0)
        return plim_cli_misuse(cli, "%s", err.message);
    if (!plim_cli_begin(cli))
        return cli->status;

    *PLIM_VEC_PUSH(&cli->operands.words) = NULL;
    struct plim_watch_options options = {
        .argv = (const char *const *)cli->operands.words.items,
        .reproduce = cli->report.command,
        .source = source_of(&rounds),
        .stdout_fd = plim_cli_workload_stdout(cli),
        .timeout = cli->timeout,
        .max_memory = cli->max_memory,
        .config = &cli->config,
    };
    if (plim_records_journal(cli, metrics_path, &options.journal, &err) < 0)
        return plim_cli_fail(cli, "%s", err.message);
    struct plim_watch watch;
    plim_watch_start(&watch, &options);
    if (options.source == PLIM_ROUNDS_MARKED)
        plim_watch_follow_marks(&watch, rounds.limit, rounds.duration, hint_at_rounds);
    else
        run_rounds(&watch, &rounds, open_ended);
    plim_watch_finish(&watch, &cli->report);
    plim_interrupt_clear();
    return plim_cli_finish(cli);
}

const struct plim_command plim_command_watch = {
    .name = "watch",
    .operands = "-- PROGRAM ...",
    .summary = "Run an unmodified program, and fail if anything keeps growing",
    .details = "A round is one run of --drive, one period of --every, or, with neither, ends\n"
               "where the program calls plim_mark_round(). Without --rounds or --for there are\n"
               "60, and up to 480 while more could change the verdict; marks go on until the\n"
               "program exits. Each long-lived process is judged. The program is then stopped\n"
               "with SIGTERM. Ctrl-C ends the run and judges what it has seen.\n"
               "\n"
               "  plimsoll watch --drive './load 1000' --ops-per-round 1000 -- ./server\n"
               "  plimsoll watch --every 10s --for 8h -- ./server\n"
               "  plimsoll watch -- ./test-with-marks\n",
    .takes = PLIM_JUDGES | PLIM_TAKES_LIMITS | PLIM_TAKES_PROGRAM,
    .main = watch_main,
};
