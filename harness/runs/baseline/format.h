/* What the reader and the writer of a baseline file agree on. docs/baselines.md has the rest. */
#ifndef PLIM_RUNS_BASELINE_FORMAT_H
#define PLIM_RUNS_BASELINE_FORMAT_H

/* The key whose presence marks a baseline, and whose value is its version. */
#define PLIM_BASELINE_MARK "plimsoll_baseline"

enum {
    PLIM_BASELINE_VERSION = 1
};

#endif
