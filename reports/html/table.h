/* The markup of a table. The script sorts one by the `data-value` of its cells. */
#ifndef PLIM_REPORTS_HTML_TABLE_H
#define PLIM_REPORTS_HTML_TABLE_H

#include "harness/model/series.h"

#include <stdio.h>

/* `headings` ends at NULL. The first is over names, and the others over numbers. */
void plim_table_begin(FILE *out, const char *const *headings);
void plim_table_number(FILE *out, double value, const char *text);
void plim_table_amount(FILE *out, enum plim_unit unit, double amount);
/* A percentage, with a bar. */
void plim_table_share(FILE *out, double share);
void plim_table_end(FILE *out);

#endif
