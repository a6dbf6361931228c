/* Who holds what a figure has above the baseline's. */
#ifndef PLIM_RUNS_BASELINE_EXCESS_H
#define PLIM_RUNS_BASELINE_EXCESS_H

#include "harness/model/result.h"
#include "harness/runs/baseline/summary.h"

/* Appends a site for each function that holds clearly more, worst first. Returns how many. */
size_t plim_excess_add_sites(struct plim_result *result, const struct plim_figure *then,
                             const struct plim_figure *now);

#endif
