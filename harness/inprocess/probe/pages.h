/*
 * The zone: a stretch of the address space, otherwise empty, to which the mappings of jemalloc,
 * the unwinder and the probe are steered. What lies outside it is the program's own, so a leak of
 * mappings shows with no noise from the heap or from profiling.
 */
#ifndef PLIM_INPROCESS_PROBE_PAGES_H
#define PLIM_INPROCESS_PROBE_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct plim_range {
    uintptr_t start;
    uintptr_t end;
};

static inline bool plim_range_holds(struct plim_range range, uintptr_t address)
{
    return address >= range.start && address < range.end;
}

struct plim_range plim_pages_zone(void);

/* mmap() into the zone. */
void *plim_pages_map(size_t size, int protection, int flags, int fd, off_t offset);

/* Zeroed memory for the probe's tables, which costs nothing until it is touched; or NULL. */
void *plim_pages_get(size_t size);
void plim_pages_put(void *pages, size_t size);

/* Room for a table that must not move. Only what is mapped of it counts against RLIMIT_AS. */
struct plim_region {
    unsigned char *start;
    size_t mapped;
    size_t limit;
};

struct plim_region plim_pages_reserve(size_t limit);
/* Makes the first `size` bytes usable, or says that it cannot. It keeps errno, and has no lock. */
bool plim_pages_extend(struct plim_region *region, size_t size);

/* Whether the system has ever refused memory to get() or extend(). */
bool plim_pages_were_refused(void);

#endif
