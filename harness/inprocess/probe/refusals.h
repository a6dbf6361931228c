/* What the kernel has refused the program for having too many. Any thread may call. */
#ifndef PLIM_INPROCESS_PROBE_REFUSALS_H
#define PLIM_INPROCESS_PROBE_REFUSALS_H

#include "harness/inprocess/probe/protocol.h"

void plim_refusals_note(enum plim_refusal refusal);
/* A bit for each, since the fork() or exec() of this process. */
uint8_t plim_refusals_noted(void);
void plim_refusals_forget(void);

#endif
