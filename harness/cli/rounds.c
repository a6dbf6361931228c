#include "harness/cli/rounds.h"

#include "harness/util/child.h"
#include "harness/util/interrupt.h"
#include "harness/util/units.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

void plim_rounds_options(struct plim_rounds *rounds, struct plim_option *table)
{
    const struct plim_option options[PLIM_ROUNDS_TABLE_SIZE] = {
        {"drive", "CMD", "a shell command that does one round of load", .text = &rounds->drive},
        {"ops-per-round", "N", "the operations in a round", .count = &rounds->ops_per_round},
        {"every", "DURATION", "sample this often, on average", .seconds = &rounds->every},
        {"for", "DURATION", "stop after this long", .seconds = &rounds->duration},
        {"rounds", "N", "stop after this many rounds", .count = &rounds->limit},
    };
    memcpy(table, options, sizeof options);
}

int plim_rounds_check(struct plim_rounds *rounds, struct plim_error *err)
{
    if (rounds->drive != NULL && rounds->drive[strspn(rounds->drive, " \t\n")] == '\0')
        return plim_error_set(err, -EINVAL, "--drive needs a command");
    if (rounds->drive == NULL && rounds->every > 0 && rounds->ops_per_round > 0)
        return plim_error_set(err, -EINVAL,
                              "--ops-per-round counts the work of --drive; with --every alone, "
                              "rates are per second");
    if (rounds->duration > 0 && rounds->every > rounds->duration)
        return plim_error_set(err, -EINVAL, "--every %s is longer than --for %s",
                              plim_show_duration(rounds->every).text,
                              plim_show_duration(rounds->duration).text);
    if (rounds->drive != NULL && rounds->duration == 0 && rounds->limit == 0)
        rounds->limit = PLIM_ROUNDS_DEFAULT;
    return 0;
}

void plim_rounds_begin(struct plim_rounds *rounds, int stdout_fd)
{
    rounds->done = 0;
    rounds->slot = 0;
    rounds->started = plim_now();
    rounds->stdout_fd = stdout_fd;
}

bool plim_rounds_remain(const struct plim_rounds *rounds)
{
    return (rounds->limit == 0 || rounds->done < rounds->limit) &&
           (rounds->duration == 0 || plim_now() < rounds->started + rounds->duration);
}

/* 0 once `done_fd` is readable; otherwise as plim_rounds_next(), without a message. */
static int wait_for(int done_fd, int cancel_fd, double deadline)
{
    struct pollfd fds[] = {
        {done_fd, POLLIN, 0}, {cancel_fd, POLLIN, 0}, {plim_interrupt_fd(), POLLIN, 0}};
    for (;;) {
        const double left = fmax(deadline - plim_now(), 0);
        const int ready = poll(fds, PLIM_LEN(fds), (int)fmin(ceil(left * 1000), INT_MAX));
        if (plim_interrupted() != 0)
            return -EINTR;
        if (ready > 0)
            return fds[0].revents != 0 ? 0 : -ECANCELED;
        if (left == 0)
            return -ETIMEDOUT;
    }
}

static int drive(const struct plim_rounds *rounds, int cancel_fd, double deadline,
                 struct plim_error *err)
{
    char *round = plim_format("PLIMSOLL_ROUND=%" PRIu64, rounds->done + 1);
    const struct plim_launch launch = {
        .argv = (const char *const[]){"/bin/sh", "-c", rounds->drive, NULL},
        .env = (const char *const[]){round, NULL},
        .stdout_fd = rounds->stdout_fd,
    };
    struct plim_child driver;
    int rc = plim_child_start(&driver, &launch, err);
    free(round);
    if (rc < 0)
        return plim_error_wrap(err, -EIO, "the driver did not start");
    rc = wait_for(driver.exit_fd, cancel_fd, deadline);
    const int status = plim_child_stop(&driver);
    if (rc == 0 && status != 0) {
        char *ending = plim_child_describe(status);
        rc = plim_error_set(err, -EIO, "the driver %s in round %" PRIu64, ending, rounds->done + 1);
        free(ending);
    }
    return rc;
}

/* Periods that were missed are skipped, not made up for in a burst. */
static int wait_out_period(struct plim_rounds *rounds, int cancel_fd, double deadline)
{
    rounds->slot = fmax(rounds->slot + 1, round(plim_rounds_seconds(rounds) / rounds->every));
    double end = (rounds->slot + plim_random_unit(&rounds->random) - 0.5) * rounds->every;
    if (rounds->duration > 0)
        end = fmin(end, rounds->duration);
    end += rounds->started;
    const int rc = wait_for(-1, cancel_fd, fmin(end, deadline));
    return rc == -ETIMEDOUT && end <= deadline ? 0 : rc;
}

int plim_rounds_next(struct plim_rounds *rounds, int cancel_fd, double deadline,
                     struct plim_error *err)
{
    int rc = rounds->drive != NULL ? drive(rounds, cancel_fd, deadline, err) : 0;
    if (rc == 0 && rounds->every > 0)
        rc = wait_out_period(rounds, cancel_fd, deadline);
    if (rc == -ETIMEDOUT)
        plim_error_say(err, "the time limit passed in round %" PRIu64, rounds->done + 1);
    rounds->done += rc == 0;
    return rc;
}

double plim_rounds_ops(const struct plim_rounds *rounds)
{
    return rounds->ops_per_round > 0 ? (double)rounds->done * (double)rounds->ops_per_round : NAN;
}

double plim_rounds_seconds(const struct plim_rounds *rounds)
{
    return plim_now() - rounds->started;
}
