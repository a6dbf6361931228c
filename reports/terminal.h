/* The terminal's account of one result, for the formats that carry plain text. */
#ifndef PLIM_REPORTS_TERMINAL_H
#define PLIM_REPORTS_TERMINAL_H

#include "harness/model/result.h"

/* Printable lines without colour. The caller frees them. */
char *plim_describe_result(const struct plim_report *report, const struct plim_result *result);

#endif
