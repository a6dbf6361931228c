/* The judge on generated series, run on for as long as it asks, as `plimsoll run` does. */
#ifndef PLIM_JUDGE_TREND_TESTS_TRIALS_H
#define PLIM_JUDGE_TREND_TESTS_TRIALS_H

#include "harness/judge/trend/tests/shapes.h"
#include "harness/model/result.h"

#include <stdio.h>

struct plim_trial {
    size_t sound; /* which sound shape */
    size_t leak;  /* which leak was added to it, if any was */
    enum plim_verdict verdict;
    double length;  /* in nominal runs */
    bool disclosed; /* it passed, but stated a sensitivity above the leak */
    double excess;  /* the leak as a multiple of the stated sensitivity; 0 without one */
};

struct plim_tally {
    size_t trials;
    size_t steady;
    size_t inconclusive;
    size_t growing;
    size_t disclosed;
    size_t lengthened;
};

/* A sound shape with noise. Each function writes its worst series to `dump`, unless that is NULL.
 */
struct plim_trial plim_trial_sound(uint64_t seed, bool extended, FILE *dump);
/* The same with a leak of 1 to 100 times the sensitivity that was stated for it without one. */
struct plim_trial plim_trial_leak(uint64_t seed, bool extended, FILE *dump);
/* A sound run with 20 to 80 series of the typical shapes. */
struct plim_trial plim_trial_run(uint64_t seed, FILE *dump);

void plim_tally_add(struct plim_tally *tally, const struct plim_trial *trial);

#endif
