/*
 * Allocation for the plimsoll program (not for the probe or the libraries). No verdict can be
 * trusted once the judge itself is short of memory, so failure ends the program with status 2.
 */
#ifndef PLIM_UTIL_MEMORY_H
#define PLIM_UTIL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define PLIM_PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define PLIM_NEVER_NULL __attribute__((returns_nonnull))
#define PLIM_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* The caller frees what each of these returns. */
PLIM_NEVER_NULL void *plim_calloc(size_t count, size_t size);
PLIM_NEVER_NULL void *plim_realloc(void *block, size_t count, size_t size);
PLIM_NEVER_NULL void *plim_memdup(const void *bytes, size_t size); /* adds a NUL after them */
PLIM_NEVER_NULL PLIM_PRINTF(1, 2) char *plim_format(const char *format, ...);
PLIM_NEVER_NULL PLIM_PRINTF(1, 0) char *plim_vformat(const char *format, va_list args);
char *plim_strdup(const char *text); /* NULL gives NULL */

/* For a library's allocation: returns `block` unless it is NULL. */
PLIM_NEVER_NULL void *plim_allocated(void *block);

/* A growing array. All zeroes is an empty one; free(vec.items) releases it. */
#define PLIM_VEC(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Appends a zeroed element and gives its address. Evaluates `vec` more than once. */
#define PLIM_VEC_PUSH(vec)                                                                    \
    ((vec)->items =                                                                           \
         plim_vec_extend((vec)->items, (vec)->count, &(vec)->capacity, sizeof *(vec)->items), \
     &(vec)->items[(vec)->count++])

/* PLIM_VEC_EACH(const struct plim_site, site, &result->sites) { ... site->per_op ... } */
#define PLIM_VEC_EACH(type, item, vec) \
    for (type *item = (vec)->items; (size_t)(item - (vec)->items) < (vec)->count; item++)

PLIM_NEVER_NULL void *plim_vec_extend(void *items, size_t count, size_t *capacity, size_t size);

/* A list of strings that owns them. */
struct plim_strings {
    char **items;
    size_t count;
    size_t capacity;
};

PLIM_PRINTF(2, 3) void plim_strings_add(struct plim_strings *strings, const char *format, ...);
void plim_strings_fini(struct plim_strings *strings);

#endif
