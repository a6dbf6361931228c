/*
 * Parts of the terminal's report, for the formats that carry plain text. Each is printable lines
 * without colour, which the caller frees.
 */
#ifndef PLIM_REPORTS_TERMINAL_H
#define PLIM_REPORTS_TERMINAL_H

#include "harness/model/result.h"

char *plim_describe_result(const struct plim_report *report, const struct plim_result *result);
/* A site's source line, every series that grows there, why it stays, and its callers. */
char *plim_describe_site(const struct plim_report *report, const struct plim_result *result,
                         const struct plim_site *site);
/* The threads of a stall, and Memcheck's errors. */
char *plim_describe_stacks(const struct plim_report *report, const struct plim_result *result);

#endif
