/*
 * The markup of a table: a column of names, then columns of numbers. The script sorts it by the
 * `data-value` of its cells. On a narrow screen each number stands beside its `data-label`.
 */
#ifndef PLIM_REPORTS_HTML_TABLE_H
#define PLIM_REPORTS_HTML_TABLE_H

#include "harness/model/series.h"

#include <stdio.h>

enum {
    PLIM_TABLE_COLUMNS = 8
};

struct plim_html_table {
    FILE *out;
    const char *headings[PLIM_TABLE_COLUMNS]; /* a column whose heading is NULL is left out */
    size_t column;                            /* the last that was written */
};

void plim_table_begin(const struct plim_html_table *table);
/* The caller writes "<tr>" and the first cell. Then comes one of these for each other column. */
void plim_table_number(struct plim_html_table *table, double value, const char *text);
void plim_table_amount(struct plim_html_table *table, enum plim_unit unit, double amount);
/* A percentage, with a bar. */
void plim_table_share(struct plim_html_table *table, double share);
void plim_table_end_row(struct plim_html_table *table);
void plim_table_end(const struct plim_html_table *table);

#endif
