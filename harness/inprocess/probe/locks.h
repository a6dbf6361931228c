/* Keeps the board's account of named locks. Without a board these do nothing. */
#ifndef PLIM_INPROCESS_PROBE_LOCKS_H
#define PLIM_INPROCESS_PROBE_LOCKS_H

#include "harness/inprocess/probe/board.h"
#include "queues/src/hooks.h"

/* Call it before the program has made a lock. */
void plim_locks_start(struct plim_board *shared);

/* As in struct plim_hooks. */
uint32_t plim_locks_named(const char *name, enum plim_lock_kind kind);
void plim_locks_waiting(uint32_t id, uintptr_t address);
void plim_locks_acquired(uint32_t id, uintptr_t address);
void plim_locks_released(uint32_t id, uintptr_t address);

/* Call last on a thread that ends. */
void plim_locks_leave_thread(void);

#endif
