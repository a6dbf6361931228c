/* What the three queues share: a named lock, workers that sleep on it, and a way to close. */
#ifndef PLIM_QUEUES_MONITOR_H
#define PLIM_QUEUES_MONITOR_H

#include "queues/src/instrument.h"

#include <errno.h>

struct plim_monitor {
    struct plim_lock lock; /* guards the rest, and the queue */
    pthread_cond_t work;   /* something is ready, or the queue is closed */
    pthread_cond_t rest;   /* there is less to do than there was, or the queue is closed */
    size_t sleepers;       /* workers waiting on `work` */
    bool closed;
};

static inline void plim_monitor_init(struct plim_monitor *monitor, const char *name)
{
    *monitor = (struct plim_monitor){.closed = false};
    plim_lock_init(&monitor->lock, name);
    pthread_cond_init(&monitor->work, NULL);
    pthread_cond_init(&monitor->rest, NULL);
}

static inline void plim_monitor_fini(struct plim_monitor *monitor)
{
    pthread_cond_destroy(&monitor->work);
    pthread_cond_destroy(&monitor->rest);
    plim_lock_fini(&monitor->lock);
}

/* All that follows is called with the lock. `ready` is the queue's count of things to hand out. */

/* One more thing is ready. */
static inline void plim_monitor_wake_one(struct plim_monitor *monitor)
{
    if (monitor->sleepers > 0)
        pthread_cond_signal(&monitor->work);
}

static inline void plim_monitor_close(struct plim_monitor *monitor)
{
    monitor->closed = true;
    pthread_cond_broadcast(&monitor->work);
    pthread_cond_broadcast(&monitor->rest);
}

/* One worker's wait. */
struct plim_wait {
    bool over; /* it may not sleep, or not any longer */
    bool asleep;
};

/* The worker stops counting as a sleeper now, or wait_idle would return before it had run. */
static inline void plim_monitor_end_wait(struct plim_monitor *monitor, struct plim_wait *wait)
{
    monitor->sleepers -= wait->asleep;
    *wait = (struct plim_wait){.over = true};
    pthread_cond_broadcast(&monitor->work);
}

/* Returns 0 once something is ready, or else -ESHUTDOWN, or -EAGAIN when the wait is over. */
static inline int plim_monitor_wait_ready(struct plim_monitor *monitor, const size_t *ready,
                                          struct plim_wait *wait)
{
    while (*ready == 0) {
        if (monitor->closed)
            return -ESHUTDOWN;
        if (wait->over)
            return -EAGAIN;
        wait->asleep = true;
        monitor->sleepers++;
        pthread_cond_broadcast(&monitor->rest);
        plim_lock_wait(&monitor->lock, &monitor->work);
        monitor->sleepers -= wait->asleep;
        wait->asleep = false;
    }
    return 0;
}

/*
 * Whatever becomes ready wakes a sleeper, who either takes it or goes back to sleep, so the last
 * step toward being idle is always a worker falling asleep.
 */
static inline int plim_monitor_wait_idle(struct plim_monitor *monitor, const size_t *ready,
                                         size_t workers)
{
    if (workers == 0)
        return -EINVAL;
    while (!monitor->closed && (*ready > 0 || monitor->sleepers < workers))
        plim_lock_wait(&monitor->lock, &monitor->rest);
    return monitor->closed ? -ESHUTDOWN : 0;
}

#endif
