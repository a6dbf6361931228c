/* The table resizes in place: growing splits each chain in two, and shrinking joins chains. */
#include "queues/src/table.h"

#include "queues/src/capacity.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* How many buckets ahead a resize asks for nodes, which lie all over the heap. */
#define PREFETCH_DISTANCE 16

int plim_table_init(struct plim_table *table, size_t entry_size, bool keep_peak)
{
    *table = (struct plim_table){.entry_size = entry_size, .keep_peak = keep_peak};
    /* Keys may come from outside, and without a secret they could be chosen to collide. */
    if (getrandom(&table->seed, sizeof table->seed, GRND_NONBLOCK) < 0)
        table->seed = (uintptr_t)table;

    table->buckets = calloc(PLIM_MIN_CAPACITY, sizeof *table->buckets);
    if (table->buckets == NULL)
        return -ENOMEM;
    table->capacity = PLIM_MIN_CAPACITY;
    return 0;
}

void plim_table_fini(struct plim_table *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        for (struct plim_table_node *node = table->buckets[i], *next; node != NULL; node = next) {
            next = node->next;
            free(node);
        }
    }
    free(table->buckets);
}

struct plim_key plim_table_hash(const struct plim_table *table, const void *bytes, size_t len)
{
    if (len == 0)
        return (struct plim_key){.bytes = ""};
    return (struct plim_key){bytes, len, (uint32_t)XXH3_64bits_withSeed(bytes, len, table->seed)};
}

int plim_table_new_entry(const struct plim_table *table, const struct plim_key *key,
                         struct plim_table_node **out)
{
    if (key->len > PLIM_KEY_MAX)
        return -ENAMETOOLONG;
    struct plim_table_node *node = malloc(table->entry_size + key->len + 1);
    if (node == NULL)
        return -ENOMEM;

    *node = (struct plim_table_node){.hash = key->hash, .key_len = (uint16_t)key->len};
    char *copy = (char *)node + table->entry_size;
    memcpy(copy, key->bytes, key->len);
    copy[key->len] = '\0';
    *out = node;
    return 0;
}

static void link_node(struct plim_table *table, struct plim_table_node *node)
{
    struct plim_table_node **bucket = &table->buckets[node->hash & (table->capacity - 1)];
    node->next = *bucket;
    *bucket = node;
}

/* Moves the nodes of buckets begin..end to where they belong at the present capacity. */
static void relink(struct plim_table *table, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++) {
        if (i + PREFETCH_DISTANCE < end) {
            const struct plim_table_node *nearer = table->buckets[i + PREFETCH_DISTANCE / 2];
            __builtin_prefetch(table->buckets[i + PREFETCH_DISTANCE]);
            __builtin_prefetch(nearer != NULL ? nearer->next : NULL);
        }
        struct plim_table_node *node = table->buckets[i];
        table->buckets[i] = NULL;
        for (struct plim_table_node *next; node != NULL; node = next) {
            next = node->next;
            link_node(table, node);
        }
    }
}

static bool reallocate(struct plim_table *table, size_t capacity)
{
    struct plim_table_node **buckets = realloc(table->buckets, capacity * sizeof *buckets);
    if (buckets != NULL)
        table->buckets = buckets;
    return buckets != NULL;
}

static void grow(struct plim_table *table)
{
    size_t before = table->capacity;
    if (!reallocate(table, 2 * before))
        return;
    memset(table->buckets + before, 0, before * sizeof *table->buckets);
    table->capacity = 2 * before;
    relink(table, 0, before);
}

static void shrink(struct plim_table *table, size_t capacity)
{
    size_t before = table->capacity;
    table->capacity = capacity;
    relink(table, capacity, before);
    (void)reallocate(table, capacity); /* on failure the larger array still serves */
}

void plim_table_insert(struct plim_table *table, struct plim_table_node *node)
{
    if (table->count >= table->capacity)
        grow(table);
    link_node(table, node);
    table->count++;
}

void plim_table_remove(struct plim_table *table, struct plim_table_node *node)
{
    struct plim_table_node **link = &table->buckets[node->hash & (table->capacity - 1)];
    while (*link != node)
        link = &(*link)->next;
    *link = node->next;
    table->count--;

    size_t capacity = plim_capacity_trimmed(table->capacity, table->count, table->keep_peak);
    if (capacity < table->capacity)
        shrink(table, capacity);
}
