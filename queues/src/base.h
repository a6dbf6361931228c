/* Small things that every part of the library uses. */
#ifndef PLIM_QUEUES_BASE_H
#define PLIM_QUEUES_BASE_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PLIM_MILLISECOND_NS INT64_C(1000000)
#define PLIM_SECOND_NS INT64_C(1000000000)

/* The struct of which `pointer` is a member. It drops const, as strchr does. */
#define PLIM_CONTAINER_OF(pointer, type, member) \
    ((type *)((uintptr_t)(pointer)-offsetof(type, member)))

/* The time `delay_ns` after `now_ns`. Neither is negative. */
static inline int64_t plim_saturating_add(int64_t now_ns, int64_t delay_ns)
{
    return delay_ns > INT64_MAX - now_ns ? INT64_MAX : now_ns + delay_ns;
}

/* base * 2^doublings, and at most max. Neither is negative. */
static inline int64_t plim_doubled(int64_t base, uint64_t doublings, int64_t max)
{
    if (base == 0)
        return 0;
    return doublings >= 63 || base > (max >> doublings) ? max : base << doublings;
}

/* The value of an option for which 0 asks for the default, and a negative number for 0. */
static inline int64_t plim_option_or(int64_t given, int64_t fallback)
{
    if (given < 0)
        return 0;
    return given > 0 ? given : fallback;
}

/* Copies between two versions of one struct. Fields that the source lacks become zero. */
static inline void plim_struct_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
    memset(to, 0, to_size);
    if (from != NULL)
        memcpy(to, from, from_size < to_size ? from_size : to_size);
}

/* Copies a caller's options. Returns 0, or -E2BIG if they set a field that is unknown here. */
static inline int plim_options_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
    plim_struct_copy(to, to_size, from, from_size);
    for (size_t i = to_size; from != NULL && i < from_size; i++) {
        if (((const unsigned char *)from)[i] != 0)
            return -E2BIG;
    }
    return 0;
}

#endif
