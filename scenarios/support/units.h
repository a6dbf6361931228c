/* Times, as the clock counts them. */
#ifndef SCENARIOS_UNITS_H
#define SCENARIOS_UNITS_H

#include <math.h>
#include <stdint.h>

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define MINUTE_NS (60 * SECOND_NS)
#define DAY_NS (1440 * MINUTE_NS)

static inline int64_t seconds_to_ns(double seconds)
{
    return llround(seconds * (double)SECOND_NS);
}

#endif
