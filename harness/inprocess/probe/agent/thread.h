/* The thread that answers plimsoll in a program that makes no marks, and its aide (fd_table.h). */
#ifndef PLIM_INPROCESS_PROBE_AGENT_THREAD_H
#define PLIM_INPROCESS_PROBE_AGENT_THREAD_H

#include <stdbool.h>

/* Call it on the main thread. A forked child gets a thread of its own. */
void plim_agent_thread_start(void);

/* Ends the thread, and returns whether it ran. Hand the answer to resume(), which keeps errno. */
bool plim_agent_thread_pause(void);
void plim_agent_thread_resume(bool paused);

#endif
