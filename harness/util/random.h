/* A seeded sequence that is the same on every machine: Steele, Lea and Flood's SplitMix64. */
#ifndef PLIM_UTIL_RANDOM_H
#define PLIM_UTIL_RANDOM_H

#include <stdint.h>

/* Any value is a good seed. */
struct plim_random {
    uint64_t state;
};

static inline uint64_t plim_random_next(struct plim_random *random)
{
    uint64_t z = random->state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* In [0, bound), without a division; the bias is below bound / 2^64. */
static inline uint64_t plim_random_below(struct plim_random *random, uint64_t bound)
{
    return (uint64_t)(__extension__(unsigned __int128) plim_random_next(random) * bound >> 64);
}

/* In [0, 1). */
static inline double plim_random_unit(struct plim_random *random)
{
    return (double)(plim_random_next(random) >> 11) * 0x1p-53;
}

#endif
