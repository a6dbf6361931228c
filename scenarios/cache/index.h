/* The uids of the objects in each namespace. It has no lock of its own. All zeroes is empty. */
#ifndef SCENARIOS_CACHE_INDEX_H
#define SCENARIOS_CACHE_INDEX_H

#include "cache/source.h"

#include <stddef.h>

struct index {
    void *buckets; /* a tree, by namespace */
    bool keep_empty_buckets;
};

/* Returns 0 or -ENOMEM. */
int index_add(struct index *index, const struct object *object);
void index_remove(struct index *index, const struct object *object);
size_t index_count(const struct index *index, uint64_t namespace);
void index_fini(struct index *index);

#endif
