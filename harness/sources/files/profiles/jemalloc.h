/* A dump that jemalloc has just written in a process whose modules are already known. */
#ifndef PLIM_SOURCES_FILES_PROFILES_JEMALLOC_H
#define PLIM_SOURCES_FILES_PROFILES_JEMALLOC_H

#include "harness/symbols/symbols.h"
#include "harness/util/error.h"

#include <stdio.h>

/*
 * Reads `in` to its end and appends what each stack holds, scaled up; a stack may repeat. The
 * period is in bytes, or 0 if every block was sampled. On failure nothing is appended.
 */
int plim_jemalloc_read_holdings(FILE *in, struct plim_symbols *symbols,
                                struct plim_holdings *holdings, double *sample_period,
                                struct plim_error *err);

#endif
