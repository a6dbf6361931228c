#include "harness/inprocess/probe/pages.h"

#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20
};

/*
 * The kernel fills the address space from the top, and programs are loaded at the very bottom or
 * two thirds up. The zone starts near a third, and takes its randomness from the stack's place.
 */
struct plim_range plim_pages_zone(void)
{
    const uintptr_t top = getauxval(AT_RANDOM);
    const uintptr_t start = top / 3 / HUGE_PAGE * HUGE_PAGE;
    return (struct plim_range){start, start + top / 64 / HUGE_PAGE * HUGE_PAGE};
}

void *plim_pages_map(size_t size, int protection, int flags, int fd, off_t offset)
{
    static atomic_uintptr_t used;
    const struct plim_range zone = plim_pages_zone();
    const uintptr_t step = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    /* Only a hint: once the zone has been gone through, a place may turn out to be taken. */
    for (unsigned tries = 1;; tries++) {
        const uintptr_t hint = zone.start + atomic_fetch_add(&used, step) % (zone.end - zone.start);
        const long got = syscall(SYS_mmap, hint, size, protection, flags, fd, offset);
        if (got == -1 || (uintptr_t)got == hint || tries == 1024)
            return (void *)got;
        syscall(SYS_munmap, got, size);
    }
}

void *plim_pages_get(size_t size)
{
    void *pages = plim_pages_map(size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return pages != MAP_FAILED ? pages : NULL;
}

void plim_pages_put(void *pages, size_t size)
{
    if (pages != NULL)
        syscall(SYS_munmap, pages, size);
}
