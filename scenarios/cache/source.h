/* An API server in the same process: a few kinds of object, to list and to watch. Thread-safe. */
#ifndef SCENARIOS_CACHE_SOURCE_H
#define SCENARIOS_CACHE_SOURCE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    KINDS = 4,
    OBJECTS_PER_KIND = 32,
    EVENTS_KEPT = 128
};

struct object {
    uint64_t uid;
    uint64_t namespace;
};

struct event {
    bool deleted; /* otherwise added */
    struct object object;
};

struct list {
    uint64_t version; /* how many events of this kind came before it */
    struct object objects[OBJECTS_PER_KIND];
};

struct source {
    pthread_mutex_t lock; /* guards all but the barrier */
    uint64_t next_uid;
    struct list lists[KINDS];
    struct event events[KINDS][EVENTS_KEPT]; /* rings, by version */
    unsigned held_lists;
    unsigned lists_to_hold;
    pthread_barrier_t hold;
};

/* `held_lists` is for source_hold_lists. */
void source_init(struct source *source, unsigned held_lists);
void source_fini(struct source *source);

/*
 * Deletes the oldest object of a kind and creates another, and returns its namespace. A namespace
 * gets 16 objects and is never used again, as for the builds of pull requests.
 */
uint64_t source_replace_oldest(struct source *source, unsigned kind);

void source_list(struct source *source, unsigned kind, struct list *list);

/* The event that follows `version`. Returns 0, -EAGAIN (none yet) or -ESTALE (no longer kept). */
int source_watch(struct source *source, unsigned kind, uint64_t version, struct event *event);

/*
 * Makes the server slow, to force an order of events. The next `held_lists` lists stop halfway;
 * await returns once they all have, and release lets them finish. Call the three in turn.
 */
void source_hold_lists(struct source *source);
void source_await_lists(struct source *source);
void source_release_lists(struct source *source);

#endif
