/*
 * When the library's arrays grow and shrink. One doubles when it is full, and halves only once it
 * is less than an eighth full, so a load that varies less than fourfold never resizes it twice.
 */
#ifndef PLIM_QUEUES_CAPACITY_H
#define PLIM_QUEUES_CAPACITY_H

#include <stdbool.h>
#include <stddef.h>

/* Arrays start at this size and never go below it, so a short queue leaves the heap flat. */
#define PLIM_MIN_CAPACITY ((size_t)64)

/* The capacity that an array should shrink to, which is usually the one it has. */
static inline size_t plim_capacity_trimmed(size_t capacity, size_t count, bool keep_peak)
{
    while (count < capacity / 8 && capacity > PLIM_MIN_CAPACITY && !keep_peak)
        capacity /= 2;
    return capacity;
}

#endif
