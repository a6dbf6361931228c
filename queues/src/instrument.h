/*
 * The library's side of hooks.h: gauges, pending timers and locks that report themselves. In the
 * plain build plim_probe() is a constant NULL, and the compiler drops all that depends on it.
 */
#ifndef PLIM_QUEUES_INSTRUMENT_H
#define PLIM_QUEUES_INSTRUMENT_H

#include "queues/src/heap.h"
#include "queues/src/hooks.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define PLIM_NAME_MAX 63

static inline bool plim_name_is_valid(const char *name)
{
    return name != NULL && name[0] != '\0' && strnlen(name, PLIM_NAME_MAX + 1) <= PLIM_NAME_MAX;
}

#if PLIM_INSTRUMENTED

extern const struct plim_hooks PLIM_HOOKS_SYMBOL __attribute__((weak, visibility("default")));

/* The probe's table, or NULL where there is no probe. */
static inline const struct plim_hooks *plim_probe(void)
{
    return &PLIM_HOOKS_SYMBOL;
}

extern const struct plim_custody_hooks PLIM_CUSTODY_SYMBOL
    __attribute__((weak, visibility("default")));

static inline const struct plim_custody_hooks *plim_custody_probe(void)
{
    return &PLIM_CUSTODY_SYMBOL;
}

/* Counts the node as a pending timer, armed by the present stack. */
static inline void plim_pending_begin(struct plim_heap_node *node)
{
    if (plim_probe() != NULL)
        node->timer_token = plim_probe()->timer_armed();
}

static inline void plim_pending_end(const struct plim_heap_node *node)
{
    if (plim_probe() != NULL)
        plim_probe()->timer_ended(node->timer_token);
}

#else

static inline const struct plim_hooks *plim_probe(void)
{
    return NULL;
}

static inline const struct plim_custody_hooks *plim_custody_probe(void)
{
    return NULL;
}

static inline void plim_pending_begin(struct plim_heap_node *node)
{
    (void)node;
}

static inline void plim_pending_end(const struct plim_heap_node *node)
{
    (void)node;
}

#endif

/* Has the block blamed on the stack that plim_entrust gave this token for. */
static inline void plim_entrust_to(const void *block, uint32_t token)
{
    if (PLIM_INSTRUMENTED && token != 0)
        plim_custody_probe()->entrust((uintptr_t)block, token);
}

/* Has the block blamed on the present stack, and returns a token for that. */
static inline uint32_t plim_entrust(const void *block)
{
    const uint32_t token = plim_custody_probe() != NULL ? plim_custody_probe()->caller() : 0;
    plim_entrust_to(block, token);
    return token;
}

/* One owner's part of a shared counter. A zeroed gauge reports nothing. The owner locks. */
struct plim_gauge {
    _Atomic int64_t *counter;
    size_t level;
};

/* Joins the gauge "OWNER.STRUCTURE", which is described as "HOLDER OWNER". */
void plim_gauge_init(struct plim_gauge *gauge, const char *owner, const char *structure,
                     const char *holder);

static inline void plim_gauge_set(struct plim_gauge *gauge, size_t level)
{
    if (!PLIM_INSTRUMENTED || level == gauge->level || gauge->counter == NULL)
        return;
    atomic_fetch_add_explicit(gauge->counter, (int64_t)level - (int64_t)gauge->level,
                              memory_order_relaxed);
    gauge->level = level;
}

/* How the probe knows a lock. Its address stands for the lock's. */
struct plim_lock_label {
    uint32_t id;
};

static inline void plim_label_init(struct plim_lock_label *label, const char *name,
                                   enum plim_lock_kind kind)
{
    const struct plim_hooks *probe = plim_probe();
    label->id = probe != NULL ? probe->lock_named(name, kind) : 0;
}

static inline void plim_label_waiting(const struct plim_lock_label *label)
{
    const struct plim_hooks *probe = plim_probe();
    if (probe != NULL)
        probe->lock_waiting(label->id, (uintptr_t)label);
}

static inline void plim_label_acquired(const struct plim_lock_label *label)
{
    const struct plim_hooks *probe = plim_probe();
    if (probe != NULL)
        probe->lock_acquired(label->id, (uintptr_t)label);
}

static inline void plim_label_released(const struct plim_lock_label *label)
{
    const struct plim_hooks *probe = plim_probe();
    if (probe != NULL)
        probe->lock_released(label->id, (uintptr_t)label);
}

/* A mutex that reports itself. */
struct plim_lock {
    struct plim_lock_label label;
    pthread_mutex_t mutex;
};

static inline void plim_lock_init(struct plim_lock *lock, const char *name)
{
    plim_label_init(&lock->label, name, PLIM_LOCK_MUTEX);
    pthread_mutex_init(&lock->mutex, NULL);
}

static inline void plim_lock_fini(struct plim_lock *lock)
{
    pthread_mutex_destroy(&lock->mutex);
}

static inline void plim_lock_acquire(struct plim_lock *lock)
{
    if (plim_probe() == NULL || pthread_mutex_trylock(&lock->mutex) != 0) {
        plim_label_waiting(&lock->label);
        pthread_mutex_lock(&lock->mutex);
    }
    plim_label_acquired(&lock->label);
}

static inline void plim_lock_release(struct plim_lock *lock)
{
    plim_label_released(&lock->label);
    pthread_mutex_unlock(&lock->mutex);
}

/* Waiting for a condition is not contention, so the probe sees a release and an acquisition. */
static inline void plim_lock_wait(struct plim_lock *lock, pthread_cond_t *condition)
{
    plim_label_released(&lock->label);
    pthread_cond_wait(condition, &lock->mutex);
    plim_label_acquired(&lock->label);
}

#endif
