/* Stands in for mmap(): steers the profiler's mappings to the zone, and notes the program's. */
#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/extents.h"
#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint64_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

static struct plim_range range_of(const void *start, size_t size)
{
    return (struct plim_range){(uintptr_t)start, (uintptr_t)start + size};
}

/*
 * A change to part of a mapping may split it at either end. Whether it did, and whether the parts
 * have merged since, the parent reads from the kernel.
 */
static void note_split(const void *address, size_t size, bool keeps_start)
{
    if (!plim_sites_tracking(PLIM_RESOURCE_BOUNDARIES))
        return;
    const uint64_t whole = plim_ledger_amount(PLIM_RESOURCE_MAPPED, (uintptr_t)address);
    if (!keeps_start)
        plim_ledger_remove(PLIM_RESOURCE_BOUNDARIES, (uintptr_t)address);
    else if (whole == 0)
        plim_ledger_add(PLIM_RESOURCE_BOUNDARIES, (uintptr_t)address, 1);
    if (whole != whole_pages(size))
        plim_ledger_add(PLIM_RESOURCE_BOUNDARIES, (uintptr_t)address + whole_pages(size), 1);
}

/* jemalloc calls this while it starts, when looking up the next mmap() could call malloc(). */
static void *map(uintptr_t caller, void *address, size_t size, int protection, int flags, int fd,
                 off_t offset)
{
    const bool by_allocator = plim_range_holds(plim_allocator_code(), caller);
    if (by_allocator || plim_own_depth > 0) {
        void *own = address == NULL
                        ? plim_pages_map(size, protection, flags, fd, offset)
                        : (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
        if (by_allocator && own != MAP_FAILED)
            (address == NULL ? plim_extents_mapped : plim_extents_withdrawn)(range_of(own, size));
        return own;
    }
    void *mapped = PLIM_NEXT(mmap)(address, size, protection, flags, fd, offset);
    /* A fixed mapping nearly always replaces part of one that is charged already. */
    if (mapped != MAP_FAILED && (flags & MAP_FIXED) != 0) {
        note_split(mapped, size, true);
    } else if (mapped != MAP_FAILED && plim_sites_tracking(PLIM_RESOURCE_MAPPED)) {
        plim_ledger_add(PLIM_RESOURCE_MAPPED, (uintptr_t)mapped, whole_pages(size));
        plim_ledger_add(PLIM_RESOURCE_BOUNDARIES, (uintptr_t)mapped, 1);
    }
    return mapped;
}

PLIM_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return map((uintptr_t)__builtin_return_address(0), address, size, protection, flags, fd,
               offset);
}

PLIM_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int fd,
                         off64_t offset)
{
    return map((uintptr_t)__builtin_return_address(0), address, size, protection, flags, fd,
               offset);
}

/* What is left of a mapping that loses its head passes to the caller that cut it. */
PLIM_EXPORT int munmap(void *address, size_t size)
{
    if (plim_range_holds(plim_pages_zone(), (uintptr_t)address)) {
        plim_extents_withdrawn(range_of(address, size));
        return (int)syscall(SYS_munmap, address, size);
    }
    note_split(address, size, false);
    if (plim_sites_tracking(PLIM_RESOURCE_MAPPED)) {
        const uint64_t had = plim_ledger_remove(PLIM_RESOURCE_MAPPED, (uintptr_t)address);
        const uint64_t cut = whole_pages(size);
        if (had > cut)
            plim_ledger_add(PLIM_RESOURCE_MAPPED, (uintptr_t)address + cut, had - cut);
    }
    return PLIM_NEXT(munmap)(address, size);
}

PLIM_EXPORT int mprotect(void *address, size_t size, int protection)
{
    if (plim_range_holds(plim_pages_zone(), (uintptr_t)address))
        return (int)syscall(SYS_mprotect, address, size, protection);
    const int rc = PLIM_NEXT(mprotect)(address, size, protection);
    if (rc == 0)
        note_split(address, size, true);
    return rc;
}
