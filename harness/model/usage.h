/* How a profiled program used its heap: the sums that the judge and the reports share. */
#ifndef PLIM_MODEL_USAGE_H
#define PLIM_MODEL_USAGE_H

#include "harness/model/recording.h"

enum plim_metric {
    PLIM_METRIC_PEAK, /* bytes that were live at the peak */
    PLIM_METRIC_END,  /* and at the end */
    PLIM_METRIC_ALLOCATIONS,
    PLIM_METRIC_TEMPORARIES,
    PLIM_METRIC_COUNT,
};

struct plim_metric_terms {
    const char *label; /* "peak heap" */
    const char *key;   /* in JSON */
    const char *series;
    enum plim_unit unit;
};

extern const struct plim_metric_terms plim_metric_terms[PLIM_METRIC_COUNT];

/* Of one line of the program, or of all. */
struct plim_usage_line {
    uint32_t stack; /* the line's largest, by the first metric that it has any of */
    double values[PLIM_METRIC_COUNT];
};

struct plim_usage_lines {
    struct plim_usage_line *items; /* the caller frees them */
    size_t count;
    size_t capacity;
    size_t all; /* how many there were to choose from */
};

/* A variable, or another root, and what it retained when the heap was looked at. */
struct plim_retainer {
    uint32_t path;  /* the one that leads to the most of that */
    uint32_t stack; /* that made the most at the end of that path */
    double bytes;
};

struct plim_retainers {
    struct plim_retainer *items; /* largest first; the caller frees them */
    size_t count;
    size_t capacity;
    double bytes; /* of them all */
};

/* Whether every block was followed for a report without a verdict. The rest is for those only. */
bool plim_is_profile(const struct plim_recording *recording);

/* A metric by stack. */
const struct plim_snapshot *plim_usage_snapshot(const struct plim_recording *recording,
                                                enum plim_metric metric);
double plim_usage_total(const struct plim_recording *recording, enum plim_metric metric);
/* The top so many lines by each metric in turn, each line once. */
struct plim_usage_lines plim_usage_lines(const struct plim_recording *recording,
                                         const size_t top[PLIM_METRIC_COUNT]);

struct plim_retainers plim_usage_retainers(const struct plim_recording *recording);

#endif
