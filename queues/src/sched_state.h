/*
 * The scheduling queue's state, and the moves of pods between its places (sched_places.c), which
 * the public calls (schedqueue.c) are made of.
 *
 * A record is allocated when its pod is added, and both heaps then make room for it. So no later
 * move needs memory. It is blamed on the add, and then on the latest call that took or failed it.
 */
#ifndef PLIM_QUEUES_SCHED_STATE_H
#define PLIM_QUEUES_SCHED_STATE_H

#include <plimsoll/schedqueue.h>

#include "queues/src/base.h"
#include "queues/src/monitor.h"
#include "queues/src/sched_events.h"
#include "queues/src/table.h"
#include "queues/src/timer.h"

enum plim_sched_place {
    PLIM_SCHED_LOOSE, /* between two places */
    PLIM_SCHED_ACTIVE,
    PLIM_SCHED_BACKOFF,
    /* The rest are lists. */
    PLIM_SCHED_UNSCHEDULABLE,
    PLIM_SCHED_GATED,
    PLIM_SCHED_SEALED, /* gated by a plugin that ignores events, so events need not scan it */
    PLIM_SCHED_IN_FLIGHT,
    PLIM_SCHED_DROPPED, /* to be released once the lock is */
    PLIM_SCHED_PLACES,
};

struct plim_sched_record {
    struct plim_table_node node; /* in the table only while queued */
    struct plim_pod pod;
    int64_t timestamp_ns; /* of its add or its last failure */
    uint64_t rejecting;   /* plugins */
    enum plim_sched_place place;
    union {
        struct plim_heap_node heap_node; /* active: by priority; backoff: by its end */
        struct plim_link link;
    };
    struct plim_log_item marker; /* while in flight, with the log */
};

/* A flush that runs on a grid of times, but is armed only while it could have work. */
struct plim_sched_flush {
    struct plim_timer timer;
    int64_t period_ns; /* 0 for never */
    int64_t armed_ns;  /* INT64_MAX when not armed */
};

enum plim_sched_gauge {
    PLIM_SCHED_GAUGE_ACTIVE,
    PLIM_SCHED_GAUGE_BACKOFF,
    PLIM_SCHED_GAUGE_UNSCHEDULABLE,
    PLIM_SCHED_GAUGE_GATED,
    PLIM_SCHED_GAUGE_IN_FLIGHT,
    PLIM_SCHED_GAUGE_EVENT_LOG,
    PLIM_SCHED_GAUGES,
};

struct plim_schedqueue {
    struct plim_schedqueue_options options; /* with the defaults filled in; its arrays are stale */
    struct plim_clock *own_clock;
    struct plim_event_registry registry;
    struct plim_pre_enqueue_plugin *pre_enqueue;
    uint64_t sealing_plugins;
    int64_t created_ns;

    struct plim_monitor monitor; /* its lock guards the rest */
    struct plim_table queued;
    struct plim_heap active;
    struct plim_heap backoff;
    struct plim_list lists[PLIM_SCHED_PLACES - PLIM_SCHED_UNSCHEDULABLE];
    struct plim_list log;
    int64_t cycle;
    int64_t last_event_cycle;
    struct plim_sched_flush backoff_flush;
    struct plim_sched_flush leftover_flush;
    struct plim_gauge gauges[PLIM_SCHED_GAUGES];
};

static inline struct plim_list *plim_sched_list(struct plim_schedqueue *queue,
                                                enum plim_sched_place place)
{
    return &queue->lists[place - PLIM_SCHED_UNSCHEDULABLE];
}

static inline struct plim_sched_record *plim_sched_of_link(const struct plim_link *link)
{
    return PLIM_CONTAINER_OF(link, struct plim_sched_record, link);
}

static inline struct plim_sched_record *plim_sched_of_heap(const struct plim_heap_node *node)
{
    return PLIM_CONTAINER_OF(node, struct plim_sched_record, heap_node);
}

static inline bool plim_sched_is_parked(enum plim_sched_place place)
{
    return place >= PLIM_SCHED_UNSCHEDULABLE && place <= PLIM_SCHED_SEALED;
}

/* Unlocking also arms the flushes, updates the gauges and then releases the dropped pods. */
void plim_sched_lock(struct plim_schedqueue *queue);
void plim_sched_unlock(struct plim_schedqueue *queue);

/* All that follows is called with the lock. */

struct plim_schedqueue_stats plim_sched_stats(struct plim_schedqueue *queue);

/* Makes room in both heaps for one more record. Returns 0 or -ENOMEM. */
int plim_sched_reserve(struct plim_schedqueue *queue);

/* Takes the record out of its place, and puts it in another. */
void plim_sched_move(struct plim_schedqueue *queue, struct plim_sched_record *record,
                     enum plim_sched_place place);

/* Sends the record where the PreEnqueue plugins say: active, gated or dropped. */
void plim_sched_admit(struct plim_schedqueue *queue, struct plim_sched_record *record);

/* Sends a parked record to backoff if it is backing off, and otherwise admits it. */
void plim_sched_unpark(struct plim_schedqueue *queue, struct plim_sched_record *record,
                       int64_t now_ns);

/* An event, and which of the parked pods it is for. */
struct plim_sched_event {
    uint64_t plugins;
    int64_t parked_before_ns; /* INT64_MAX for any */
    bool by_affinity;
    const void *bound;
};

/* These two return 0 or -ENOMEM. */
int plim_sched_deliver(struct plim_schedqueue *queue, const struct plim_sched_event *event);
int plim_sched_flush_leftover(struct plim_schedqueue *queue);
void plim_sched_flush_backoff(struct plim_schedqueue *queue);

#endif
