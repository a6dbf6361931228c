#include "cache/cache.h"

#include "support/uid.h"

#include <errno.h>
#include <stdlib.h>

struct resource {
    struct object object;
    char manifest[240];
};

static int create_locks(struct cache *cache)
{
    bool narrow = cache->options.narrow_locks;
    int rc = plim_rwlock_create(narrow ? "cache.index" : "cache.lock", &cache->index_lock);
    for (unsigned kind = 0; kind < KINDS && rc == 0; kind++) {
        if (narrow)
            rc = plim_rwlock_create("cache.table", &cache->tables[kind].lock);
        else
            cache->tables[kind].lock = cache->index_lock;
    }
    return rc;
}

int cache_init(struct cache *cache, struct source *source, const struct cache_options *options)
{
    cache->options = *options;
    cache->source = source;
    cache->index.keep_empty_buckets = options->faults.empty_buckets;
    int rc = create_locks(cache);
    return rc < 0 ? rc
                  : plim_semaphore_create("cache.lists", options->permits, &cache->list_permits);
}

static void free_handlers(struct table *table)
{
    struct handler *next = NULL;
    for (struct handler *handler = LIST_FIRST(&table->handlers); handler != NULL; handler = next) {
        next = LIST_NEXT(handler, link);
        free(handler);
    }
}

void cache_fini(struct cache *cache)
{
    for (struct table *table = cache->tables; table < cache->tables + KINDS; table++) {
        tdestroy(table->resources, free);
        free_handlers(table);
        if (cache->options.narrow_locks)
            plim_rwlock_destroy(table->lock);
    }
    index_fini(&cache->index);
    plim_rwlock_destroy(cache->index_lock);
    plim_semaphore_destroy(cache->list_permits);
}

/* These two are for who holds a table's lock, which is the index's too if locking is coarse. */
static void lock_index(struct cache *cache)
{
    if (cache->options.narrow_locks)
        plim_rwlock_write_lock(cache->index_lock);
}

static void unlock_index(struct cache *cache)
{
    if (cache->options.narrow_locks)
        plim_rwlock_unlock(cache->index_lock);
}

/* The object is not yet in the table. */
static int store_resource(struct cache *cache, struct table *table, const struct object *object)
{
    struct resource *resource = malloc(sizeof *resource);
    if (resource == NULL)
        return -ENOMEM;
    resource->object = *object;
    if (tsearch(resource, &table->resources, uid_compare_structs) == NULL) {
        free(resource);
        return -ENOMEM;
    }
    lock_index(cache);
    int rc = index_add(&cache->index, object);
    unlock_index(cache);
    return rc;
}

static void remove_resource(struct cache *cache, struct table *table, struct resource *resource)
{
    lock_index(cache);
    index_remove(&cache->index, &resource->object);
    unlock_index(cache);
    tdelete(resource, &table->resources, uid_compare_structs);
    free(resource);
}

static int install_list(struct cache *cache, struct table *table, const struct list *list)
{
    /* A tree's node starts with the pointer to its item. */
    while (table->resources != NULL)
        remove_resource(cache, table, *(struct resource **)table->resources);

    int rc = 0;
    for (unsigned i = 0; i < OBJECTS_PER_KIND && rc == 0; i++)
        rc = store_resource(cache, table, &list->objects[i]);
    table->version = list->version;

    struct handler *handler = LIST_FIRST(&table->handlers);
    for (; handler != NULL; handler = LIST_NEXT(handler, link))
        handler->on_relist(handler->context);
    return rc;
}

static unsigned distinct_table_locks(const struct cache *cache)
{
    return cache->options.narrow_locks ? KINDS : 1;
}

void cache_lock_tables(struct cache *cache)
{
    for (unsigned kind = 0; kind < distinct_table_locks(cache); kind++)
        plim_rwlock_write_lock(cache->tables[kind].lock);
}

void cache_unlock_tables(struct cache *cache)
{
    for (unsigned kind = 0; kind < distinct_table_locks(cache); kind++)
        plim_rwlock_unlock(cache->tables[kind].lock);
}

int cache_sync_locked(struct cache *cache)
{
    int rc = 0;
    for (unsigned kind = 0; kind < KINDS && rc == 0; kind++) {
        struct table *table = &cache->tables[kind];
        struct list list;
        plim_semaphore_acquire(cache->list_permits);
        source_list(cache->source, kind, &list);
        plim_semaphore_release(cache->list_permits);

        if (cache->options.faults.stale_index) {
            tdestroy(table->resources, free);
            table->resources = NULL;
        }
        rc = install_list(cache, table, &list);
    }
    cache->synced = rc == 0;
    return rc;
}

int cache_relist(struct cache *cache, unsigned kind)
{
    struct table *table = &cache->tables[kind];
    struct list list;
    plim_semaphore_acquire(cache->list_permits);
    source_list(cache->source, kind, &list);
    if (!cache->options.faults.lock_order)
        plim_semaphore_release(cache->list_permits);

    plim_rwlock_write_lock(table->lock);
    /* A full sync may have installed a newer list meanwhile. */
    int rc = list.version < table->version ? 0 : install_list(cache, table, &list);
    plim_rwlock_unlock(table->lock);

    if (cache->options.faults.lock_order)
        plim_semaphore_release(cache->list_permits);
    return rc;
}

static int apply_next_event(struct cache *cache, unsigned kind)
{
    struct table *table = &cache->tables[kind];
    struct event event;
    int rc = source_watch(cache->source, kind, table->version, &event);
    if (rc < 0)
        return rc;
    table->version++;
    if (!event.deleted)
        return store_resource(cache, table, &event.object);

    struct resource *resource = uid_find_struct(&table->resources, event.object.uid);
    if (resource != NULL)
        remove_resource(cache, table, resource);
    return 0;
}

int cache_catch_up(struct cache *cache, unsigned kind)
{
    int rc = 0;
    plim_rwlock_write_lock(cache->tables[kind].lock);
    while (rc == 0)
        rc = apply_next_event(cache, kind);
    plim_rwlock_unlock(cache->tables[kind].lock);
    return rc == -EAGAIN ? 0 : rc;
}

size_t cache_count_in_namespace(struct cache *cache, uint64_t namespace)
{
    plim_rwlock_read_lock(cache->index_lock);
    size_t count = index_count(&cache->index, namespace);
    plim_rwlock_unlock(cache->index_lock);
    return count;
}

void cache_subscribe(struct cache *cache, unsigned kind, struct handler *handler)
{
    plim_rwlock_write_lock(cache->tables[kind].lock);
    LIST_INSERT_HEAD(&cache->tables[kind].handlers, handler, link);
    plim_rwlock_unlock(cache->tables[kind].lock);
}

void cache_unsubscribe(struct cache *cache, unsigned kind, struct handler *handler)
{
    plim_rwlock_write_lock(cache->tables[kind].lock);
    LIST_REMOVE(handler, link);
    plim_rwlock_unlock(cache->tables[kind].lock);
    free(handler);
}
