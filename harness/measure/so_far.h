/* The verdict on a recording that may have stopped anywhere. */
#ifndef PLIM_MEASURE_SO_FAR_H
#define PLIM_MEASURE_SO_FAR_H

#include "harness/config/config.h"
#include "harness/model/result.h"

/*
 * As plim_judge(), except that a scenario which grows, and has yet to reach its nominal length,
 * is inconclusive: until then it may be warming up.
 */
void plim_judge_so_far(struct plim_result *result, const struct plim_config *config);

#endif
