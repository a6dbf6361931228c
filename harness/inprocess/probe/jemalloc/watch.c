/*
 * Following every block, through jemalloc's hooks. Unlike a wrapper around malloc they cost nothing
 * until they are installed, and they see its own operator new, sized delete and mallocx too.
 */
#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/jemalloc/control.h"

/* jemalloc's hooks_t. Each function's second argument names the entry point that was called. */
struct hooks {
    void (*allocated)(void *watcher, int entry, void *block, uintptr_t result,
                      const uintptr_t *arguments);
    void (*freeing)(void *watcher, int entry, void *block, const uintptr_t *arguments);
    void (*resized)(void *watcher, int entry, void *block, size_t old_size, size_t size,
                    uintptr_t result, const uintptr_t *arguments);
    const struct plim_heap_watcher *watcher;
};

static void *installed;

static void allocated(void *watcher, int entry, void *block, uintptr_t result,
                      const uintptr_t *arguments)
{
    (void)entry, (void)result, (void)arguments;
    if (block != NULL)
        ((const struct plim_heap_watcher *)watcher)->made((uintptr_t)block, sallocx(block, 0));
}

static void freeing(void *watcher, int entry, void *block, const uintptr_t *arguments)
{
    (void)entry, (void)arguments;
    if (block != NULL)
        ((const struct plim_heap_watcher *)watcher)->freed((uintptr_t)block, sallocx(block, 0));
}

static void resized(void *watcher, int entry, void *block, size_t old_size, size_t size,
                    uintptr_t result, const uintptr_t *arguments)
{
    (void)entry, (void)result, (void)arguments;
    if (size == old_size)
        return;
    ((const struct plim_heap_watcher *)watcher)->freed((uintptr_t)block, old_size);
    ((const struct plim_heap_watcher *)watcher)->made((uintptr_t)block, size);
}

bool plim_allocator_can_watch(void)
{
    size_t mib[4];
    size_t length = 4;
    return mallctlnametomib("experimental.hooks.install", mib, &length) == 0;
}

const char *plim_allocator_watch(const struct plim_heap_watcher *watcher)
{
    if (installed != NULL)
        control_set("experimental.hooks.remove", &installed, sizeof installed);
    installed = NULL;
    struct hooks hooks = {allocated, freeing, resized, watcher};
    size_t size = sizeof installed;
    if (watcher != NULL &&
        mallctl("experimental.hooks.install", &installed, &size, &hooks, sizeof hooks) != 0)
        return "jemalloc refused the allocation hooks";
    return NULL;
}
