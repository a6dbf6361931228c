/*
 * Tells a stall from a scenario that is merely slow, by looking on from outside. It is a stall
 * when no operation has completed for two seconds and either
 *   - all that time every thread has slept on a futex with no timeout, and so waits for another, or
 *   - some threads have waited for named locks that only they themselves hold.
 * A thread that sleeps, reads or computes for ever is neither; that is left to the timeout.
 */
#ifndef PLIM_SOURCES_SCENARIO_WATCHDOG_H
#define PLIM_SOURCES_SCENARIO_WATCHDOG_H

#include "harness/inprocess/probe/board.h"

#include <stdbool.h>
#include <sys/types.h>

/* All zeroes to begin with. */
struct plim_watchdog {
    uint64_t progress;
    uint64_t stuck_as; /* sums up how the threads are stuck; 0 if they are not */
    double stuck_since;
    double looked_at;
};

/* Call it often while the process has work to do. */
bool plim_watchdog_barks(struct plim_watchdog *watchdog, pid_t pid, const struct plim_board *board,
                         double now);

#endif
