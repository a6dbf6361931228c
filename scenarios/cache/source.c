#include "cache/source.h"

#include <errno.h>

enum {
    OBJECTS_PER_NAMESPACE = 16
};

static struct object new_object(struct source *source)
{
    uint64_t uid = source->next_uid++;
    return (struct object){.uid = uid, .namespace = uid / OBJECTS_PER_NAMESPACE};
}

void source_init(struct source *source, unsigned held_lists)
{
    *source = (struct source){.held_lists = held_lists};
    pthread_barrier_init(&source->hold, NULL, held_lists + 1);
    pthread_mutex_init(&source->lock, NULL);
    for (unsigned i = 0; i < OBJECTS_PER_KIND; i++) {
        for (unsigned kind = 0; kind < KINDS; kind++)
            source->lists[kind].objects[i] = new_object(source);
    }
}

void source_fini(struct source *source)
{
    pthread_barrier_destroy(&source->hold);
    pthread_mutex_destroy(&source->lock);
}

static void log_event(struct source *source, unsigned kind, struct event event)
{
    source->events[kind][source->lists[kind].version++ % EVENTS_KEPT] = event;
}

uint64_t source_replace_oldest(struct source *source, unsigned kind)
{
    pthread_mutex_lock(&source->lock);
    struct list *list = &source->lists[kind];
    struct object *oldest = &list->objects[list->version / 2 % OBJECTS_PER_KIND];
    struct object created = new_object(source);
    log_event(source, kind, (struct event){.deleted = true, .object = *oldest});
    log_event(source, kind, (struct event){.object = created});
    *oldest = created;
    pthread_mutex_unlock(&source->lock);
    return created.namespace;
}

void source_list(struct source *source, unsigned kind, struct list *list)
{
    pthread_mutex_lock(&source->lock);
    *list = source->lists[kind];
    bool held = source->lists_to_hold > 0;
    if (held)
        source->lists_to_hold--;
    pthread_mutex_unlock(&source->lock);

    if (held) {
        pthread_barrier_wait(&source->hold); /* meets source_await_lists */
        pthread_barrier_wait(&source->hold); /* meets source_release_lists */
    }
}

int source_watch(struct source *source, unsigned kind, uint64_t version, struct event *event)
{
    pthread_mutex_lock(&source->lock);
    uint64_t behind = source->lists[kind].version - version;
    *event = source->events[kind][version % EVENTS_KEPT];
    pthread_mutex_unlock(&source->lock);
    if (behind == 0)
        return -EAGAIN;
    return behind > EVENTS_KEPT ? -ESTALE : 0;
}

void source_hold_lists(struct source *source)
{
    pthread_mutex_lock(&source->lock);
    source->lists_to_hold = source->held_lists;
    pthread_mutex_unlock(&source->lock);
}

void source_await_lists(struct source *source)
{
    pthread_barrier_wait(&source->hold);
}

void source_release_lists(struct source *source)
{
    pthread_barrier_wait(&source->hold);
}
