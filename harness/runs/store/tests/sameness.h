/* Compares the model field by field, without the store's own description of it. */
#ifndef PLIM_RUNS_STORE_TESTS_SAMENESS_H
#define PLIM_RUNS_STORE_TESTS_SAMENESS_H

#include "harness/model/result.h"

void assert_same_recording(const struct plim_recording *a, const struct plim_recording *b);
void assert_same_report(const struct plim_report *a, const struct plim_report *b);

#endif
