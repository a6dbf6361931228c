/*
 * Cluster events for the scheduling queue: which plugins an event concerns, and the log of those
 * that came while pods were in flight. An event is reduced at once to its set of plugins, so the
 * log holds no names and pins no objects. The queue does the locking.
 */
#ifndef PLIM_QUEUES_SCHED_EVENTS_H
#define PLIM_QUEUES_SCHED_EVENTS_H

#include <plimsoll/schedqueue.h>

#include "queues/src/list.h"

#define PLIM_ALL_PLUGINS UINT64_MAX

struct plim_event_registry {
    struct plim_event_registration *registrations; /* one block, with the strings at its end */
    size_t count;
};

/* Copies the registrations. Returns 0, -EINVAL or -ENOMEM. fini accepts a zeroed registry. */
int plim_event_registry_init(struct plim_event_registry *registry,
                             const struct plim_event_registration *registrations, size_t count);
void plim_event_registry_fini(struct plim_event_registry *registry);

/* Whether anyone registered for the event, and if so which plugins. */
bool plim_event_registry_match(const struct plim_event_registry *registry, const char *resource,
                               uint32_t actions, uint64_t *plugins);

/*
 * An item of the log, which is a list that is empty or begins with a marker. Events are the log's.
 * A marker is part of the record of its own flight, so no update of the pod can orphan it.
 */
struct plim_log_item {
    struct plim_link link;
    uint64_t plugins; /* none, for a marker */
    bool is_marker;
    uint32_t taker; /* of a marker: the token of the stack that popped its pod */
};

void plim_event_log_mark(struct plim_list *log, struct plim_log_item *marker);

/* Removes the marker, and the events that no other marker comes before. */
void plim_event_log_unmark(struct plim_list *log, struct plim_log_item *marker);

/* Logs an event if there is a marker to read it, to the blame of the oldest. Returns 0 or -ENOMEM.
 */
int plim_event_log_append(struct plim_list *log, uint64_t plugins);

/* Whether an event after the marker concerns any of these plugins. */
bool plim_event_log_concerns(const struct plim_list *log, const struct plim_log_item *marker,
                             uint64_t plugins);

#endif
