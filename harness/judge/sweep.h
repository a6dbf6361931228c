/* The value of a parameter at which steady turns to growing, by bisection. It does no I/O. */
#ifndef PLIM_JUDGE_SWEEP_H
#define PLIM_JUDGE_SWEEP_H

#include "harness/model/result.h"

/* The value to try next, given the runs of report->sweep so far; NAN once there is no more to
 * learn. */
double plim_sweep_next(const struct plim_report *report);

/* Puts the runs in the order of their values, and fills in the rest of report->sweep. */
void plim_sweep_conclude(struct plim_report *report);

#endif
