/*
 * Measures any source. Exact totals, which cost next to nothing, decide whether anything grows.
 * Only then are stacks taken, in place or in a replay, and only until they account for it.
 */
#ifndef PLIM_MEASURE_MEASURE_H
#define PLIM_MEASURE_MEASURE_H

#include "harness/measure/source.h"

/* Appends a judged result for each of the source's targets. Any thread may call. */
void plim_measure(struct plim_source *source, const struct plim_plan *plan,
                  struct plim_report *report);

/* The same for a source with an `only` target, whose result takes the place of `result`. */
void plim_measure_only(struct plim_source *source, const struct plim_plan *plan,
                       struct plim_result *result);

#endif
