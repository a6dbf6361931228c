/* The few figures of a recording by which one run is set beside another. */
#ifndef PLIM_RUNS_BASELINE_SUMMARY_H
#define PLIM_RUNS_BASELINE_SUMMARY_H

#include "harness/model/recording.h"

/* Any other figure is the steady level of the series of its name. */
#define PLIM_FIGURE_PEAK_HEAP "peak_heap_bytes"
#define PLIM_FIGURE_ALLOCATIONS "allocations_per_op"

/* The share by which a figure may pass the baseline's, unless the user says otherwise. */
#define PLIM_DEFAULT_TOLERANCE 0.02

/* What one line of a function holds. */
struct plim_part {
    char *function; /* as plim_function_key() gives it */
    double amount;
    uint32_t stack; /* the line's largest; PLIM_NO_STACK in a summary that was read from a file */
};

struct plim_parts {
    struct plim_part *items; /* by function, and within one in the order of its lines */
    size_t count;
    size_t capacity;
};

struct plim_figure {
    char *name;
    enum plim_unit unit;
    double value;
    double noise; /* its standard deviation between equal runs; 0 if it repeats exactly */

    bool located;         /* a profile says who holds it */
    double sample_period; /* of that profile */
    struct plim_parts parts;
};

/* It owns all that it points to. */
struct plim_summary {
    char *name;

    /* Two runs can be compared only if they agree in these. */
    double ops;
    bool seeded;
    uint64_t seed;
    char *settings;
    char *allocator;

    /* None if the run failed, or ended before its nominal count of operations. */
    PLIM_VEC(struct plim_figure) figures;
};

enum plim_summary_scope {
    PLIM_SUMMARY_GATED,  /* the figures that a baseline holds, with their parts */
    PLIM_SUMMARY_LEVELS, /* those and the level of every other series, without parts */
};

/* Call it after the judge, which marks the frames to blame. */
struct plim_summary plim_summarize(const struct plim_recording *recording,
                                   enum plim_summary_scope scope);
void plim_summary_fini(struct plim_summary *summary);

/* NULL if there is none. */
const struct plim_figure *plim_summary_figure(const struct plim_summary *summary, const char *name);

/* All that must agree, in words: "400000 operations, seed 1, ...". The caller frees it. */
char *plim_summary_terms(const struct plim_summary *summary);
/* How `other` differs from it in those, as a phrase for the caller to free; NULL if it does not. */
char *plim_summary_mismatch(const struct plim_summary *summary, const struct plim_summary *other);

/* For people: "steady heap". */
const char *plim_figure_label(const char *name);
/* The series that it is a level of; NULL for the allocations. */
const char *plim_figure_series(const char *name);

/*
 * How far a figure must move from `from` to count as changed. `noise` is the standard deviation
 * of the difference.
 */
double plim_figure_margin(const char *name, enum plim_unit unit, double from, double noise,
                          double tolerance);

#endif
