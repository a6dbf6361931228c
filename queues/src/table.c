/* A filter keeps the bits of removed keys until its bucket is empty or the table is resized. */
#include "queues/src/table.h"

#include "queues/src/capacity.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* How many buckets ahead a resize asks for nodes, which lie all over the heap. */
#define PREFETCH_DISTANCE 32

static void link_node(struct plim_table *table, struct plim_table_node *node)
{
    size_t bucket = plim_table_bucket(table, node->hash);
    node->next = table->buckets[bucket];
    table->buckets[bucket] = node;
    table->filters[bucket] |= plim_table_filter_bits(node->hash);
}

static void link_newest(struct plim_table *table)
{
    if (table->newest != NULL)
        link_node(table, table->newest);
    table->newest = NULL;
}

static void move_nodes(struct plim_table *table, struct plim_table_node *const *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count) {
            const struct plim_table_node *nearer = from[i + PREFETCH_DISTANCE / 2];
            __builtin_prefetch(from[i + PREFETCH_DISTANCE]);
            __builtin_prefetch(nearer != NULL ? nearer->next : NULL);
        }
        for (struct plim_table_node *node = from[i], *next; node != NULL; node = next) {
            next = node->next;
            link_node(table, node);
        }
    }
}

static int resize(struct plim_table *table, size_t capacity)
{
    link_newest(table);
    struct plim_table old = *table;
    struct plim_table_node **buckets = calloc(capacity, sizeof *buckets + sizeof *table->filters);
    if (buckets == NULL)
        return -ENOMEM;
    table->buckets = buckets;
    table->filters = (uint8_t *)(buckets + capacity);
    table->capacity = capacity;
    move_nodes(table, old.buckets, old.capacity);
    free(old.buckets);
    return 0;
}

int plim_table_init(struct plim_table *table, size_t entry_size, bool keep_peak)
{
    *table = (struct plim_table){.entry_size = entry_size, .keep_peak = keep_peak};
    /* Keys may come from outside, and without a secret they could be chosen to collide. */
    if (getrandom(&table->seed, sizeof table->seed, GRND_NONBLOCK) < 0)
        table->seed = (uintptr_t)table;
    return resize(table, PLIM_MIN_CAPACITY);
}

void plim_table_fini(struct plim_table *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        for (struct plim_table_node *node = table->buckets[i], *next; node != NULL; node = next) {
            next = node->next;
            free(node);
        }
    }
    free(table->newest);
    free(table->buckets);
}

uint32_t plim_table_hash_bytes(const struct plim_table *table, const void *bytes, size_t len)
{
    return (uint32_t)XXH3_64bits_withSeed(bytes, len, table->seed);
}

void plim_table_insert(struct plim_table *table, struct plim_table_node *node)
{
    if (table->count >= table->capacity)
        (void)resize(table, 2 * table->capacity); /* on failure the chains get longer */
    link_newest(table);
    table->filters[plim_table_bucket(table, node->hash)] |= plim_table_filter_bits(node->hash);
    plim_table_prefetch(table, node->hash);
    node->next = NULL;
    table->newest = node;
    table->count++;
}

void plim_table_remove(struct plim_table *table, struct plim_table_node *node)
{
    size_t bucket = plim_table_bucket(table, node->hash);
    if (node != table->newest)
        link_newest(table); /* or its bits might be cleared */
    struct plim_table_node **link =
        node == table->newest ? &table->newest : &table->buckets[bucket];
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    if (table->buckets[bucket] == NULL)
        table->filters[bucket] = 0;
    table->count--;

    size_t capacity = plim_capacity_trimmed(table->capacity, table->count, table->keep_peak);
    if (capacity < table->capacity)
        (void)resize(table, capacity); /* on failure the larger array still serves */
}
