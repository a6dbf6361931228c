/*
 * The rounds of a program that runs by itself: each is one run of a driver, or one wait.
 *
 *     struct plim_rounds rounds = {0};
 *     struct plim_option table[PLIM_ROUNDS_TABLE_SIZE];
 *     plim_rounds_options(&rounds, table);
 *     ... plim_cli_parse(cli, PLIM_TABLES(own, table)); plim_rounds_check(&rounds, &err) ...
 *     plim_rounds_begin(&rounds, plim_cli_workload_stdout(cli));
 *     while (plim_rounds_remain(&rounds) && plim_rounds_next(&rounds, -1, INFINITY, &err) == 0)
 *         ... sample at plim_rounds_ops(&rounds) and plim_rounds_seconds(&rounds) ...
 */
#ifndef PLIM_CLI_ROUNDS_H
#define PLIM_CLI_ROUNDS_H

#include "harness/cli/options.h"
#include "harness/util/random.h"

enum {
    PLIM_ROUNDS_TABLE_SIZE = 6,
    PLIM_ROUNDS_DEFAULT = 60, /* of a driver, when neither --for nor --rounds is given */
};

struct plim_rounds {
    /* The options; 0 or NULL where they were not given. */
    const char *drive;
    uint64_t ops_per_round;
    double every;
    double duration;
    uint64_t limit;

    uint64_t done;
    double started; /* on plim_now() */
    double slot;    /* how many times `every` has gone by */
    int stdout_fd;
    struct plim_random random;
};

void plim_rounds_options(struct plim_rounds *rounds, struct plim_option *table);

/*
 * Refuses options that do not go together, and fills in `limit` for a driver without an end.
 * Having neither `drive` nor `every` is for the command to refuse, or to give a meaning.
 */
int plim_rounds_check(struct plim_rounds *rounds, struct plim_error *err);

/* Starts the clock. `stdout_fd` is the driver's, as a plim_launch takes it. */
void plim_rounds_begin(struct plim_rounds *rounds, int stdout_fd);

/* Always true with neither `duration` nor `limit`. A driver's last round may outlast `duration`. */
bool plim_rounds_remain(const struct plim_rounds *rounds);

/*
 * Does one round and counts it. A wait ends at a random moment within its period, so that a
 * periodic workload cannot alias into a trend. Returns 0, or without counting the round:
 *   -EINTR      a signal came
 *   -ECANCELED  `cancel_fd`, which may be -1, became readable
 *   -ETIMEDOUT  plim_now() reached `deadline`; with a message
 *   another     the driver failed or could not be started; with a message
 */
int plim_rounds_next(struct plim_rounds *rounds, int cancel_fd, double deadline,
                     struct plim_error *err);

double plim_rounds_ops(const struct plim_rounds *rounds); /* NAN without --ops-per-round */
double plim_rounds_seconds(const struct plim_rounds *rounds);

#endif
