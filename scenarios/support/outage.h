/* The one outage of the burst scenarios: early in the run, so that most of it shows the recovery.
 */
#ifndef SCENARIOS_OUTAGE_H
#define SCENARIOS_OUTAGE_H

#include <plimsoll/plimsoll.h>

enum {
    OUTAGE_FIRST_OP = 5000,
    OUTAGE_OPS = 10000,
    OUTAGE_RUN_OPS = 100000
};

static inline bool in_outage(uint64_t op)
{
    return op >= OUTAGE_FIRST_OP && op < OUTAGE_FIRST_OP + OUTAGE_OPS;
}

extern const struct plim_fault outage_faults[];

#endif
