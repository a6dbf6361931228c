/* How a figure moved across runs: in steps, and by creeping. It does no I/O. */
#ifndef PLIM_RUNS_STORE_DRIFT_H
#define PLIM_RUNS_STORE_DRIFT_H

#include "harness/model/result.h"

/* A rise made of changes that were each too small to be a step. */
struct plim_creep {
    bool found;
    size_t from; /* positions in the history */
    size_t to;
    double rise; /* without that of any steps between */
};

/*
 * Marks the steps of `history` and returns its creep. `figure` is its name in a summary, and
 * `noise` the standard deviation that the runs themselves claim.
 */
struct plim_creep plim_drift_find(struct plim_history *history, const char *figure, double noise,
                                  double tolerance);

#endif
