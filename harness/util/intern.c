#include "harness/util/intern.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint32_t *find_slot(const struct plim_intern *table, const void *bytes, size_t size,
                           uint32_t hash)
{
    const size_t mask = table->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        if (table->slots[i] == 0)
            return &table->slots[i];
        const struct plim_intern_key *key = &table->keys.items[table->slots[i] - 1];
        if (key->hash == hash && key->size == size &&
            (size == 0 || memcmp(key->bytes, bytes, size) == 0))
            return &table->slots[i];
    }
}

static void grow(struct plim_intern *table)
{
    free(table->slots);
    table->slot_count = table->slot_count == 0 ? 16 : table->slot_count * 2;
    table->slots = plim_calloc(table->slot_count, sizeof *table->slots);
    for (uint32_t i = 0; i < table->keys.count; i++) {
        const struct plim_intern_key *key = &table->keys.items[i];
        *find_slot(table, key->bytes, key->size, key->hash) = i + 1;
    }
}

uint32_t plim_intern(struct plim_intern *table, const void *bytes, size_t size)
{
    assert(size <= UINT32_MAX && table->keys.count < UINT32_MAX);
    if (table->keys.count * 2 >= table->slot_count)
        grow(table);
    const uint32_t hash = (uint32_t)XXH3_64bits(bytes, size);
    uint32_t *slot = find_slot(table, bytes, size, hash);
    if (*slot == 0) {
        *PLIM_VEC_PUSH(&table->keys) =
            (struct plim_intern_key){plim_memdup(bytes, size), (uint32_t)size, hash};
        *slot = (uint32_t)table->keys.count;
    }
    return *slot - 1;
}

bool plim_intern_find(const struct plim_intern *table, const void *bytes, size_t size,
                      uint32_t *number)
{
    if (table->slot_count == 0)
        return false;
    const uint32_t slot = *find_slot(table, bytes, size, (uint32_t)XXH3_64bits(bytes, size));
    if (slot != 0)
        *number = slot - 1;
    return slot != 0;
}

const char *plim_intern_text(struct plim_intern *table, const char *text)
{
    if (text == NULL)
        return NULL;
    const uint32_t number = plim_intern(table, text, strlen(text));
    return table->keys.items[number].bytes;
}

void plim_intern_fini(struct plim_intern *table)
{
    for (size_t i = 0; i < table->keys.count; i++)
        free(table->keys.items[i].bytes);
    free(table->keys.items);
    free(table->slots);
    *table = (struct plim_intern){0};
}
