/*
 * The pending timers of other people's libraries and of the kernel, each with who armed it.
 *
 * An event loop may be asked about a timer only on its own thread, and changing a callback would
 * show. So the table is told of each arming and cancelling, and a timer that fires once is taken to
 * be pending until its time has come. Any thread may call. Before the start nothing is kept.
 */
#ifndef PLIM_INPROCESS_PROBE_TIMERS_PENDING_H
#define PLIM_INPROCESS_PROBE_TIMERS_PENDING_H

#include "harness/inprocess/probe/own.h"

/* Keys of different families never meet. */
enum plim_timer_family {
    PLIM_TIMER_BY_ADDRESS,
    PLIM_TIMER_BY_SERIAL,
    PLIM_TIMER_BY_FD,
    PLIM_TIMER_BY_ID,
};

struct plim_timer_key {
    enum plim_timer_family family;
    uintptr_t value;
};

#define PLIM_TIMER_AT(address) \
    ((struct plim_timer_key){PLIM_TIMER_BY_ADDRESS, (uintptr_t)(address)})

struct plim_timer_entry {
    struct plim_timer_key key;
    uint32_t site;
    double due; /* as plim_pending_after() gives it; INFINITY if time alone does not end it */
    /* A further test, or NULL. It runs on any thread, but never once the entry is removed. */
    bool (*is_pending)(uintptr_t key);
    const void *loop;       /* whose end is the timer's too, or NULL */
    plim_function callback; /* these two are kept for the caller */
    void *argument;
};

void plim_pending_start(void);

/* Whether what the calling thread arms is to be entered. */
bool plim_pending_is_open(void);

double plim_pending_after(double seconds);
/* The site of the calling stack. */
uint32_t plim_pending_here(void);

/* Replaces the entry of the same key. False if it was not kept. */
bool plim_pending_put(const struct plim_timer_entry *entry);
/* False if there is no such entry. `removed` may be NULL. */
bool plim_pending_remove(struct plim_timer_key key, struct plim_timer_entry *removed);
void plim_pending_remove_loop(const void *loop);

/* Removes the timers that are no longer pending, and counts the rest. */
int64_t plim_pending_count(void);

#endif
