/* Growth in a series that is estimated from samples, whose error is known without measuring it. */
#ifndef PLIM_JUDGE_TREND_SAMPLED_H
#define PLIM_JUDGE_TREND_SAMPLED_H

#include "harness/judge/trend/rise.h"

/* The rise of the whole curve. Its score is 0 unless it is spread evenly, up to the end. */
struct plim_rise plim_sampled_rise(const struct plim_curve *curve, double period);

/* Whether `to` exceeds `from` by more than sampling does with a probability of `risk`. */
bool plim_sampled_exceeds(double from, double to, double period, double risk);

#endif
