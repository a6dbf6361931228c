/*
 * The formats that a report is written in. Each renders what it is given and decides nothing.
 * A failure to write is left in the stream's error flag.
 */
#ifndef PLIM_REPORTS_REPORTS_H
#define PLIM_REPORTS_REPORTS_H

#include "harness/model/result.h"

#include <stdio.h>

/* In colour if `out` is a terminal and NO_COLOR is not set. */
void plim_write_terminal(FILE *out, const struct plim_report *report);
void plim_write_json(FILE *out, const struct plim_report *report);
void plim_write_junit(FILE *out, const struct plim_report *report);
void plim_write_markdown(FILE *out, const struct plim_report *report);
void plim_write_sarif(FILE *out, const struct plim_report *report);
void plim_write_html(FILE *out, const struct plim_report *report);
void plim_write_pprof(FILE *out, const struct plim_report *report);
void plim_write_folded(FILE *out, const struct plim_report *report);
void plim_write_prometheus(FILE *out, const struct plim_report *report);

/* Whether pprof and folded stacks, which hold nothing but the live heap, have anything to write. */
bool plim_report_has_heap(const struct plim_report *report);

#endif
