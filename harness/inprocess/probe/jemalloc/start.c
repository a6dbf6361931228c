/* Checking and setting up jemalloc, and its sampled profile. */
#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/jemalloc/control.h"
#include "harness/inprocess/probe/modules.h"
#include "harness/inprocess/probe/unwind.h"

#include <stdatomic.h>

/* jemalloc's prof_backtrace_hook_t. Debian's build would unwind with libgcc, 3 times slower. */
static void take_sampled_stack(void **frames, unsigned *depth, unsigned capacity)
{
    uintptr_t found[PLIM_STACK_LIMIT];
    const size_t count = plim_unwind(found);
    for (*depth = 0; *depth < count && *depth < capacity; ++*depth)
        frames[*depth] = (void *)found[*depth];
}

/* A key that jemalloc does not know only draws a warning, so each is read back. */
static const char *check_options(void)
{
    if (mallctl == NULL || mallctlbymib == NULL || mallctlnametomib == NULL || sallocx == NULL)
        return "jemalloc is not loaded; install the package libjemalloc2, or set "
               "PLIMSOLL_JEMALLOC to the library's path";
    if (!control_is_on("config.prof") || !control_is_on("config.stats"))
        return "this jemalloc was built without profiling (--enable-prof) or statistics; set "
               "PLIMSOLL_JEMALLOC to one that has them";
    if (!control_is_on("opt.prof") || !control_is_on("prof.active"))
        return "jemalloc's profiling is off, although MALLOC_CONF asks for it";
    if (!control_is_on("opt.prof_stats"))
        return "this jemalloc has no prof_stats option; version 5.3 or later is needed";
    return NULL;
}

const char *plim_allocator_start(void)
{
    const char *failure = check_options();
    if (failure != NULL)
        return failure;
    void (*hook)(void **, unsigned *, unsigned) = take_sampled_stack;
    control_set("experimental.hooks.prof_backtrace", &hook, sizeof hook);
    plim_allocator_enter_thread();
    return plim_jemalloc_calibrate();
}

const char *plim_allocator_version(void)
{
    const char *version = "";
    control_get("version", &version, sizeof version);
    return version;
}

struct plim_range plim_allocator_code(void)
{
    static atomic_uintptr_t start, end;
    if (atomic_load(&end) == 0 && sallocx != NULL) {
        const struct plim_range range = plim_modules_library_at((uintptr_t)sallocx);
        start = range.start;
        end = range.end;
    }
    const uintptr_t known_end = end;
    return (struct plim_range){start, known_end};
}

void plim_allocator_flush_cache(void)
{
    control_set("thread.tcache.flush", NULL, 0);
}

void plim_allocator_purge(void)
{
    plim_allocator_flush_cache();
    control_set("arena." ALL_ARENAS_TEXT ".purge", NULL, 0);
}

const char *plim_allocator_dump(const char *path)
{
    return control_set("prof.dump", &path, sizeof path) ? NULL : "jemalloc wrote no heap profile";
}

const char *plim_allocator_resample(size_t lg_period)
{
    return control_set("prof.reset", &lg_period, sizeof lg_period)
               ? NULL
               : "jemalloc refused a new sampling rate";
}
