/*
 * gitops-engine's cluster cache, as far as its memory and its locks go: a table of resources for
 * each kind, an index by namespace, and a semaphore that limits how many lists run at once.
 *
 * Locks are taken in this order: tables by kind, then the index or a permit. A permit is therefore
 * given back before any lock is asked for. With coarse locking, one lock stands for all of them.
 * Functions that can fail return 0 or a negative errno. Any thread may call all but init and fini.
 */
#ifndef SCENARIOS_CACHE_CACHE_H
#define SCENARIOS_CACHE_CACHE_H

#include "cache/index.h"

#include <plimsoll/sync.h>

#include <stdatomic.h>
#include <sys/queue.h>

struct cache_options {
    bool narrow_locks;
    uint32_t permits;
    struct {
        bool lock_order;
        bool stale_index;
        bool empty_buckets;
    } faults;
};

/* Is told whenever its kind has been listed anew, under that table's lock. */
struct handler {
    void (*on_relist)(void *context);
    void *context;
    LIST_ENTRY(handler) link;
};

struct table {
    struct plim_rwlock *lock; /* guards the rest */
    void *resources;          /* a tree, by uid */
    uint64_t version;         /* of the source, as far as it has been applied */
    LIST_HEAD(, handler) handlers;
};

struct cache {
    struct cache_options options;
    struct source *source;
    struct plim_semaphore *list_permits;
    atomic_bool synced; /* false from the start or an invalidation until the next full sync */
    struct table tables[KINDS];
    struct plim_rwlock *index_lock;
    struct index index;
};

/* Fills in a zeroed cache. Call fini on failure too. It frees the handlers that are left. */
int cache_init(struct cache *cache, struct source *source, const struct cache_options *options);
void cache_fini(struct cache *cache);

/* A full sync holds every table's lock while it lists every kind. */
void cache_lock_tables(struct cache *cache);
int cache_sync_locked(struct cache *cache);
void cache_unlock_tables(struct cache *cache);

/* Lists one kind, and installs the result. */
int cache_relist(struct cache *cache, unsigned kind);

/* Applies a kind's new events. -ESTALE says that some were missed, so it must be listed again. */
int cache_catch_up(struct cache *cache, unsigned kind);

size_t cache_count_in_namespace(struct cache *cache, uint64_t namespace);

/* Takes a handler from malloc(), which unsubscribing frees. */
void cache_subscribe(struct cache *cache, unsigned kind, struct handler *handler);
void cache_unsubscribe(struct cache *cache, unsigned kind, struct handler *handler);

#endif
