/* Reads the board's account of named locks: how they were used, and who is waiting for whom. */
#ifndef PLIM_SOURCES_SCENARIO_LOCKS_H
#define PLIM_SOURCES_SCENARIO_LOCKS_H

#include "harness/inprocess/probe/board.h"
#include "harness/probe_client/client.h"

/* Not 0 if some threads wait only for each other, and the same number for as long as they do. */
uint64_t plim_locks_deadlock(const struct plim_board *board);

/* Adds each lock that was used to the client's recording, with the client's lock_waits. */
void plim_locks_record(const struct plim_board *board, const struct plim_client *client);

/* Adds every thread of the process to stalled_threads, all but its stack. */
void plim_locks_record_threads(const struct plim_board *board, pid_t pid,
                               struct plim_recording *recording);

#endif
