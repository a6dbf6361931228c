/* The count of pending timers, and who armed them. Any thread may call. */
#ifndef PLIM_INPROCESS_PROBE_TIMERS_H
#define PLIM_INPROCESS_PROBE_TIMERS_H

#include "harness/inprocess/probe/protocol.h"

/* For an owner that keeps a token with each timer, as in struct plim_hooks. */
uint32_t plim_timers_armed(void);
void plim_timers_ended(uint32_t token);

/* Says that the program has timers which are being counted, so that a count of 0 is one. */
void plim_timers_declare(void);
bool plim_timers_declared(void);

/* Says why the count may be too low. They stay for the rest of the run. */
void plim_timers_doubt(enum plim_timers_doubt doubt);
uint8_t plim_timers_doubts(void);

int64_t plim_timers_pending(void);

/* Those of event loops and of the kernel, which timers/ keeps in a table. */
void plim_pending_start(void);
/* Removes the timers that have ended, brings the sites up to date, and counts what is pending. */
int64_t plim_pending_count(void);

#endif
