/*
 * A min-heap of nodes that are embedded in their owners. Equal keys leave in order of arrival.
 * Room is reserved beforehand, so that the push itself cannot fail. The owner does the locking.
 */
#ifndef PLIM_QUEUES_HEAP_H
#define PLIM_QUEUES_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct plim_heap_node {
    int64_t key;
    uint32_t index;
    uint32_t arrival; /* wraps, so ties are in order if fewer than 2^31 pushes lie between them */
#if PLIM_INSTRUMENTED
    uint32_t timer_token; /* the probe's, while the node is a pending timer */
#endif
};

struct plim_heap {
    struct plim_heap_node **nodes;
    size_t count;
    size_t capacity;
    uint32_t arrivals;
    bool keep_peak;
    /* Optional: a second key, which is compared before the order of arrival. */
    int64_t (*second_key)(const struct plim_heap_node *node);
};

/* Returns 0 or -ENOMEM. fini also accepts a zeroed heap, and leaves the nodes alone. */
int plim_heap_init(struct plim_heap *heap, bool keep_peak);
void plim_heap_fini(struct plim_heap *heap);

/* Makes room for `count` nodes in all, at most one more than before. Returns 0 or -ENOMEM. */
int plim_heap_reserve(struct plim_heap *heap, size_t count);

/* Gives memory back if room for `count` nodes needs much less. */
void plim_heap_trim(struct plim_heap *heap, size_t count);

void plim_heap_push(struct plim_heap *heap, struct plim_heap_node *node, int64_t key);
void plim_heap_remove(struct plim_heap *heap, struct plim_heap_node *node);

/* Gives a node another key, as if it had just arrived. */
void plim_heap_rekey(struct plim_heap *heap, struct plim_heap_node *node, int64_t key);

static inline struct plim_heap_node *plim_heap_first(const struct plim_heap *heap)
{
    return heap->count > 0 ? heap->nodes[0] : NULL;
}

/* The first node, if its key is at most `limit`. */
static inline struct plim_heap_node *plim_heap_due(const struct plim_heap *heap, int64_t limit)
{
    return heap->count > 0 && heap->nodes[0]->key <= limit ? heap->nodes[0] : NULL;
}

#endif
