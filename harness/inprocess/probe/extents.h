/*
 * Where jemalloc's blocks lie, whether or not they were followed. Without this a path through a
 * block from before tracking began would be invisible, and all behind it would seem lost.
 */
#ifndef PLIM_INPROCESS_PROBE_EXTENTS_H
#define PLIM_INPROCESS_PROBE_EXTENTS_H

#include "harness/inprocess/probe/pages.h"
#include "harness/inprocess/probe/wire.h"

/* Tell it of each mapping that jemalloc makes, and of each that it unmaps or locks away. */
void plim_extents_mapped(struct plim_range range);
void plim_extents_withdrawn(struct plim_range range);

/* Sends an EXTENT for each that is in use, or none if they cannot be told. It takes no lock. */
void plim_extents_send(struct plim_wire *wire);

#endif
