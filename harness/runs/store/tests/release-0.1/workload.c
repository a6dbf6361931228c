/*
 * What release 0.1.0 measured to write the files beside this one: two scenarios, or with -DPROGRAM
 * a program to watch. It must not change, or their figures no longer hold.
 */
#include <plimsoll/marks.h>
#include <plimsoll/plimsoll.h>
#include <stdlib.h>

#ifndef ENTRY_BYTES
#define ENTRY_BYTES 256
#endif

enum {
    SLOTS = 1000,
    ROUNDS = 40,
};

static void *volatile slots[SLOTS];

static int put(uint64_t op, int leaks)
{
    if (!leaks || op % 10 != 0)
        free(slots[op % SLOTS]);
    slots[op % SLOTS] = malloc(ENTRY_BYTES);
    return 0;
}

#ifdef PROGRAM
int main(void)
{
    for (uint64_t op = 1; op <= (uint64_t)ROUNDS * SLOTS; op++) {
        put(op, 0);
        if (op % SLOTS == 0)
            plim_mark_round(SLOTS);
    }
    return 0;
}
#else
static int steady(struct plim_run *run, void *state, uint64_t op)
{
    (void)run, (void)state;
    return put(op, 0);
}

static int growing(struct plim_run *run, void *state, uint64_t op)
{
    (void)run, (void)state;
    return put(op, 1);
}

PLIM_SCENARIO("steady", .step = steady, .ops = 20000);
PLIM_SCENARIO("growing", .step = growing, .ops = 20000);
#endif
