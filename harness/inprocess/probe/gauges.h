/* Named levels that the program and the instrumented queues publish. */
#ifndef PLIM_INPROCESS_PROBE_GAUGES_H
#define PLIM_INPROCESS_PROBE_GAUGES_H

#include "harness/inprocess/probe/wire.h"

#include <stdatomic.h>

/* As `gauge` in struct plim_hooks; `holder` may be NULL. It takes no lock, and works at any time.
 */
_Atomic int64_t *plim_gauges_find(const char *name, const char *holder);

void plim_gauges_send(struct plim_wire *wire);

/* Whether any is lower than at the mark and at each call since. Both are for one thread. */
void plim_gauges_mark(void);
bool plim_gauges_fell(void);

/* Whether any were refused for want of room. */
bool plim_gauges_dropped(void);

#endif
