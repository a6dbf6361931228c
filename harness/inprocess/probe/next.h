/* The definitions that a preloaded library's own functions hide. */
#ifndef PLIM_INPROCESS_PROBE_NEXT_H
#define PLIM_INPROCESS_PROBE_NEXT_H

#include <stdatomic.h>
#include <stddef.h>

#define PLIM_EXPORT __attribute__((visibility("default")))

typedef void (*plim_function)(void);

struct plim_next {
    _Alignas(2 * sizeof(void *)) const char *name;
    _Atomic plim_function function;
};

plim_function plim_next_look_up(struct plim_next *next);

static inline plim_function plim_next_get(struct plim_next *next)
{
    const plim_function function = atomic_load_explicit(&next->function, memory_order_relaxed);
    return __builtin_expect(function != NULL, 1) ? function : plim_next_look_up(next);
}

/* The next definition of `function`, which the C library or jemalloc must have. */
#define PLIM_NEXT(function)                                                                       \
    (__extension__({                                                                              \
        static struct plim_next next __attribute__((section("plim_next"))) = {.name = #function}; \
        (__typeof__(&function))plim_next_get(&next);                                              \
    }))

#endif
