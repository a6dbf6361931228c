/* Timers as the queues use them: embedded in their owner, and not counted as pending. */
#ifndef PLIM_QUEUES_TIMER_H
#define PLIM_QUEUES_TIMER_H

#include <plimsoll/clock.h>

#include "queues/src/heap.h"

struct plim_timer {
    struct plim_heap_node node; /* keyed by deadline; under the clock's lock */
    struct plim_clock *clock;
    plim_timer_fn *fire;
    void *context;
    bool pending;    /* under the clock's lock */
    bool ending;     /* being destroyed, so its function cannot arm it again; likewise */
    bool standalone; /* made by plim_timer_create */
};

/* Returns 0 or -ENOMEM. fini waits as plim_timer_destroy does, and accepts a zeroed timer. */
int plim_timer_init(struct plim_timer *timer, struct plim_clock *clock, plim_timer_fn *fire,
                    void *context);
void plim_timer_fini(struct plim_timer *timer);

/* Sets the deadline, replacing any other. The caller may hold a queue's lock. */
void plim_timer_arm_at(struct plim_timer *timer, int64_t deadline_ns);

/* What a real clock would say. */
int64_t plim_monotonic_ns(void);

#endif
