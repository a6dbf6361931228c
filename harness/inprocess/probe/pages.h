/*
 * The zone: a stretch of the address space, otherwise empty, to which the mappings of jemalloc,
 * the unwinder and the probe are steered. What lies outside it is the program's own, so a leak of
 * mappings shows with no noise from the heap or from profiling.
 */
#ifndef PLIM_INPROCESS_PROBE_PAGES_H
#define PLIM_INPROCESS_PROBE_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct plim_range {
    uintptr_t start;
    uintptr_t end;
};

struct plim_range plim_pages_zone(void);

/* mmap() into the zone. */
void *plim_pages_map(size_t size, int protection, int flags, int fd, off_t offset);

/* Zeroed memory for the probe's tables, which costs nothing until it is touched; or NULL. */
void *plim_pages_get(size_t size);
void plim_pages_put(void *pages, size_t size);

#endif
