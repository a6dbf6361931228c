/* Where a stretch of operations is cut for samples. */
#ifndef PLIM_SOURCES_SCENARIO_ROUNDS_H
#define PLIM_SOURCES_SCENARIO_ROUNDS_H

#include "harness/util/random.h"

/*
 * The end of round `round` (from 1) of `count` between operations `from` and `to`. The last ends at
 * `to`; the others are moved at random, so that a periodic workload cannot alias into a trend.
 */
static inline uint64_t plim_round_end(struct plim_random *random, uint64_t from, uint64_t to,
                                      unsigned round, unsigned count)
{
    const double place = round + 0.9 * (plim_random_unit(random) - 0.5);
    return round == count ? to : from + (uint64_t)((double)(to - from) * place / count);
}

/* A sequence apart from the one that the scenario draws from the same seed. */
static inline struct plim_random plim_round_random(uint64_t seed)
{
    return (struct plim_random){~seed};
}

#endif
