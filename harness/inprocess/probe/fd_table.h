/*
 * A program with one thread may count on the numbers of its descriptors, and put a file on any of
 * them. So the probe's thread, which opens and closes some at any time, leaves the program's table.
 * A second thread stays there, and only looks at the program's descriptors on its behalf.
 */
#ifndef PLIM_INPROCESS_PROBE_FD_TABLE_H
#define PLIM_INPROCESS_PROBE_FD_TABLE_H

#include <stdbool.h>

/* Call it before either thread starts. */
void plim_fd_table_prepare(void);

/*
 * Gives the calling thread a table of its own, in which there is only `*fd`, under the number that
 * is written there. False if the system forbids that.
 */
bool plim_fd_table_leave(int *fd);

/*
 * Runs `job`, which must open and close nothing, on a thread that has the program's table. The
 * caller does not sleep meanwhile, so the job can tell the probe's wake-ups from the program's.
 */
void plim_fd_table_visit(void (*job)(void));

/* The thread that stays runs the jobs in this, until the other calls dismiss(). */
void plim_fd_table_serve(void);
void plim_fd_table_dismiss(void);

#endif
