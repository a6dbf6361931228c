/* A bounded cache, which the tests of the gate build in several ways. */
#include <errno.h>
#include <plimsoll/plimsoll.h>
#include <stdlib.h>

#ifndef ENTRY_BYTES
#define ENTRY_BYTES 64
#endif

#ifdef MOVED
#line 500
#endif

enum {
    SLOTS = 1000
};

static struct {
    void *key;
    void *entry;
} slots[SLOTS];

static int cache_put(uint64_t slot)
{
    free(slots[slot].key);
    free(slots[slot].entry);
    slots[slot].key = malloc(256);
    slots[slot].entry = malloc(ENTRY_BYTES); /* ENTRY */
    return slots[slot].key != NULL && slots[slot].entry != NULL ? 0 : -ENOMEM;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    (void)state, (void)op;
    const uint64_t slot = plim_run_random(run, SLOTS);
#ifdef LEAK
    if (op % 10 == 0)
        slots[slot].entry = NULL;
#endif
    return cache_put(slot);
}

PLIM_SCENARIO("cache/bounded", .step = step, .ops = 40000);
