/* The program's call stacks. */
#ifndef PLIM_INPROCESS_PROBE_UNWIND_H
#define PLIM_INPROCESS_PROBE_UNWIND_H

#include "harness/inprocess/probe/pages.h"
#include "harness/inprocess/probe/protocol.h"

/* Call it on the main thread. Returns NULL, or why there can be no stacks. */
const char *plim_unwind_start(void);

/* Leaves a library's frames out of stacks, as the probe's are. For two at most, at the start. */
void plim_unwind_hide(struct plim_range code);

/* Call first on each new thread. */
void plim_unwind_enter_thread(void);

/*
 * The caller's return addresses, innermost first, from where it entered the probe or the
 * allocator. None before the start, or while another thread is in fork().
 */
size_t plim_unwind(uintptr_t frames[PLIM_STACK_LIMIT]);

#endif
