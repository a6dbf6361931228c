/*
 * The watch on one kind. An attempt lists the kind and then applies its events, until the stream
 * breaks or times out; after a fixed pause comes the next attempt.
 *
 * Upstream gives each watch a goroutine. Here a watch with something to do puts its kind on a
 * workqueue, which hands it to one worker at a time.
 */
#ifndef SCENARIOS_CACHE_WATCH_H
#define SCENARIOS_CACHE_WATCH_H

#include "cache/cache.h"

#include <plimsoll/clock.h>
#include <plimsoll/workqueue.h>

/* What the watches share. */
struct watch_options {
    struct cache *cache;
    struct plim_clock *clock;
    struct plim_workqueue *queue;
    int64_t timeout_ns;
    int64_t retry_ns;
    struct {
        bool handler_per_retry;
        bool timer_per_retry;
    } faults;
};

struct watch {
    const struct watch_options *options;
    unsigned kind;
    struct plim_timer *alarm; /* wakes the watch at its deadline */
    atomic_bool broken;
    atomic_bool restarted;
    atomic_uint_fast64_t relists;

    /* These belong to the worker that has the watch in hand. */
    int64_t deadline_ns;          /* of the attempt or, between attempts, of the pause */
    struct handler *handler;      /* NULL between attempts */
    struct plim_timer *keepalive; /* likewise */
};

/* Fills in a zeroed watch, which must not move. Call fini on failure too, before the cache's. */
int watch_init(struct watch *watch, const struct watch_options *options, unsigned kind);
void watch_fini(struct watch *watch);

/* Each of these three queues the watch, and returns 0 or a negative errno. */
int watch_wake(struct watch *watch);
int watch_break(struct watch *watch);   /* the attempt ends, and the pause begins */
int watch_restart(struct watch *watch); /* the next attempt begins at once */

/* Does what is due. For the worker that took the watch's kind from the queue. */
int watch_run(struct watch *watch);

#endif
