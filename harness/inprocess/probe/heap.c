#include "harness/inprocess/probe/heap.h"

#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/own.h"

static _Atomic uint64_t wanted_classes;
static _Atomic uint64_t untracked_bytes;

static bool is_wanted(size_t size)
{
    const struct plim_size_classes *classes = plim_allocator_classes();
    unsigned index = 0;
    while (index < classes->small_count && classes->sizes[index] < size)
        index++;
    return plim_own_depth == 0 && (index == classes->small_count || (wanted_classes >> index & 1));
}

static void made(uintptr_t block, size_t size)
{
    if (is_wanted(size))
        plim_ledger_add(PLIM_RESOURCE_HEAP, block, size);
}

static void freed(uintptr_t block, size_t size)
{
    if (is_wanted(size) && plim_ledger_remove(PLIM_RESOURCE_HEAP, block) == 0)
        untracked_bytes += size;
}

const char *plim_heap_track(bool on, uint64_t small_classes)
{
    static const struct plim_heap_watcher watcher = {made, freed};
    plim_allocator_watch(NULL);
    plim_ledger_prune(PLIM_RESOURCE_HEAP, NULL);
    wanted_classes = small_classes;
    untracked_bytes = 0;
    return on ? plim_allocator_watch(&watcher) : NULL;
}

uint64_t plim_heap_untracked_bytes(void)
{
    return untracked_bytes;
}
