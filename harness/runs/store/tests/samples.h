/* Made-up runs, for the tests and benchmarks of what keeps and compares them. */
#ifndef PLIM_RUNS_STORE_TESTS_SAMPLES_H
#define PLIM_RUNS_STORE_TESTS_SAMPLES_H

#include "harness/runs/store/store.h"

enum {
    SAMPLE_OPS = 6400,
    SAMPLE_POINTS = 64,
};

/* A steady scenario of one thread whose heap stands at `heap_bytes`. */
struct plim_result *sample_add_steady(struct plim_report *report, const char *name,
                                      double heap_bytes);
/* Gives a series SAMPLE_POINTS points of one value, in place of any that it had. */
struct plim_series *sample_set_level(struct plim_recording *recording, const char *name,
                                     enum plim_unit unit, double value);
/* A stack in which `function`, at `line`, calls an allocator and is to blame. */
uint32_t sample_stack(struct plim_recording *recording, const char *function, uint32_t line);

/* Sets every field of the model. The version 1 fixture was saved from it: only add to it. */
void sample_fill_everything(struct plim_report *report, struct plim_origin *origin);
/* Adds why its first site stays, which version 1 did not keep. */
void sample_add_reachability(struct plim_result *result);

#endif
