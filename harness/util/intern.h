/*
 * Gives each distinct byte string a small number: 0, 1, 2 ... in order of arrival. With an array
 * indexed by that number it is the program's hash map. All zeroes is an empty table.
 */
#ifndef PLIM_UTIL_INTERN_H
#define PLIM_UTIL_INTERN_H

#include "harness/util/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct plim_intern_key {
    void *bytes; /* aligned as malloc aligns, followed by a NUL, and never moved */
    uint32_t size;
    uint32_t hash;
};

struct plim_intern {
    PLIM_VEC(struct plim_intern_key) keys; /* by number */
    uint32_t *slots;                       /* number + 1, or 0 */
    size_t slot_count;
};

/* The key's number, which is the earlier keys.count if it is new. The bytes are copied. */
uint32_t plim_intern(struct plim_intern *table, const void *bytes, size_t size);
bool plim_intern_find(const struct plim_intern *table, const void *bytes, size_t size,
                      uint32_t *number);
/* The table's own copy of `text`: equal texts give equal pointers. NULL gives NULL. */
const char *plim_intern_text(struct plim_intern *table, const char *text);
void plim_intern_fini(struct plim_intern *table);

#endif
