/* For the C library's trees (<search.h>): uids as keys, and structs that start with one. */
#ifndef SCENARIOS_UID_H
#define SCENARIOS_UID_H

#include <search.h>
#include <stddef.h>
#include <stdint.h>

/* Orders structs whose first member is a uint64_t. A pointer to a bare uint64_t finds one. */
static inline int uid_compare_structs(const void *a, const void *b)
{
    const uint64_t *left = a;
    const uint64_t *right = b;
    return (*left > *right) - (*left < *right);
}

/* The struct with this uid, or NULL. */
static inline void *uid_find_struct(void *const *tree, uint64_t uid)
{
    void *const *node = tfind(&uid, tree, uid_compare_structs);
    return node == NULL ? NULL : *node;
}

/* A set of uids keeps each in the place of its key's address. */
static inline const void *uid_as_key(uint64_t uid)
{
    return (const void *)(uintptr_t)uid;
}

static inline int uid_compare_keys(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

/* For tdestroy() on such a set, whose keys own nothing. */
static inline void uid_keep_key(void *key)
{
    (void)key;
}

#endif
