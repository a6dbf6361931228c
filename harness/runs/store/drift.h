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

struct plim_drift_rules {
    const char *figure; /* its name in a summary */
    double noise;       /* the standard deviation that the runs themselves claim */
    double tolerance;
    bool across_seeds; /* the seed moves it too, by an amount that no one run can tell */
};

/* Marks the steps of `history` and returns its creep. */
struct plim_creep plim_drift_find(struct plim_history *history,
                                  const struct plim_drift_rules *rules);

#endif
