#include "harness/cli/rounds.h"

#include "harness/util/units.h"

#include <errno.h>
#include <string.h>

void plim_rounds_options(struct plim_rounds *rounds, struct plim_option *table)
{
    const struct plim_option options[PLIM_ROUNDS_TABLE_SIZE] = {
        {"drive", "CMD", "a shell command that does one round of load",
         .text = &rounds->driver.command},
        {"ops-per-round", "N", "the operations in a round", .count = &rounds->driver.ops_per_round},
        {"every", "DURATION", "sample this often, on average", .seconds = &rounds->driver.every},
        {"for", "DURATION", "stop after this long", .seconds = &rounds->duration},
        {"rounds", "N", "stop after this many rounds", .count = &rounds->limit},
    };
    memcpy(table, options, sizeof options);
}

int plim_rounds_check(const struct plim_rounds *rounds, struct plim_error *err)
{
    if (rounds->driver.command != NULL &&
        rounds->driver.command[strspn(rounds->driver.command, " \t\n")] == '\0')
        return plim_error_set(err, -EINVAL, "--drive needs a command");
    if (rounds->driver.command == NULL && rounds->driver.every > 0 &&
        rounds->driver.ops_per_round > 0)
        return plim_error_set(err, -EINVAL,
                              "--ops-per-round counts the work of --drive; with --every alone, "
                              "rates are per second");
    if (rounds->duration > 0 && rounds->driver.every > rounds->duration)
        return plim_error_set(err, -EINVAL, "--every %s is longer than --for %s",
                              plim_show_duration(rounds->driver.every).text,
                              plim_show_duration(rounds->duration).text);
    return 0;
}

void plim_rounds_plan(const struct plim_rounds *rounds, bool must_end, struct plim_plan *plan)
{
    plan->length =
        (struct plim_length){.rounds = (double)rounds->limit, .seconds = rounds->duration};
    if (must_end && rounds->limit == 0 && rounds->duration == 0) {
        plan->length.rounds = PLIM_ROUNDS_DEFAULT;
        plan->longest.rounds = PLIM_LONGEST_EXTENSION * PLIM_ROUNDS_DEFAULT;
    }
}
