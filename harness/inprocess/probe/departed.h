/*
 * Libraries that were unloaded. Another may take their addresses, so each is given an alias: the
 * same addresses with its number in the top bits, which no real address has. Stacks hold the alias.
 */
#ifndef PLIM_INPROCESS_PROBE_DEPARTED_H
#define PLIM_INPROCESS_PROBE_DEPARTED_H

#include "harness/inprocess/probe/wire.h"

/* Until then dlclose() is only passed on. */
void plim_departed_start(void);

/* The alias of an address in a library that was unloaded before and is back; else the address. */
uintptr_t plim_departed_alias(uintptr_t address);

/* Sends MODULE records for all of them. Those of the loaded modules must follow. */
void plim_departed_send(struct plim_wire *wire);

/* Rises with each that is added. */
size_t plim_departed_count(void);

#endif
