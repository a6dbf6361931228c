/*
 * The pending timers of other people's libraries and of the kernel, each with who armed it.
 *
 * An event loop may be asked about a timer only on its own thread, and changing a callback would
 * show. So the table is told of each arming and cancelling, and a timer that fires once is taken to
 * be pending until its time has come. Where no call shows its end, its memory is read at each
 * count. Any thread may call. Before the start nothing is kept.
 */
#ifndef PLIM_INPROCESS_PROBE_TIMERS_PENDING_H
#define PLIM_INPROCESS_PROBE_TIMERS_PENDING_H

#include "harness/inprocess/probe/own.h"

#include <stddef.h>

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

enum plim_timer_state {
    PLIM_TIMER_ENDED,
    PLIM_TIMER_IDLE, /* not pending, but the entry is kept, since it may be again */
    PLIM_TIMER_PENDING,
};

struct plim_timer_entry {
    struct plim_timer_key key;
    uint32_t site;
    double due;   /* as plim_pending_after() gives it; INFINITY if time alone does not end it */
    bool lasting; /* once due it is idle, and not ended */
    /* A further test, or NULL. It runs on any thread, but never once the entry is removed. */
    enum plim_timer_state (*look)(const struct plim_timer_entry *entry);
    const void *loop;       /* whose end is the timer's too, or NULL */
    plim_function callback; /* these two are kept for the caller */
    void *argument;
};

/* Whether what the calling thread arms is to be entered. */
bool plim_pending_is_open(void);

double plim_pending_after(double seconds);
/* The site of the calling stack. */
uint32_t plim_pending_here(void);

/* Replaces the entry of the same key. False if it was not kept. */
bool plim_pending_put(const struct plim_timer_entry *entry);
/* Each is false if there is no such entry. `removed` may be NULL. */
bool plim_pending_find(struct plim_timer_key key, struct plim_timer_entry *found);
bool plim_pending_remove(struct plim_timer_key key, struct plim_timer_entry *removed);
void plim_pending_remove_loop(const void *loop);

/* The site of the key's entry; without one, that of the calling stack. */
uint32_t plim_pending_site(struct plim_timer_key key);

/* For `look` only: copies the start of a timer that may be freed. False if its memory is gone. */
bool plim_pending_peek(const struct plim_timer_entry *entry, void *copy, size_t size);

#endif
