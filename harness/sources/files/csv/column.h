/*
 * The values of one column. A cell such as 1.234 or 01/02/2024 has two readings: the other cells
 * decide between them, and where they cannot it is an error.
 */
#ifndef PLIM_SOURCES_FILES_CSV_COLUMN_H
#define PLIM_SOURCES_FILES_CSV_COLUMN_H

#include "harness/sources/files/csv/layout.h"

struct plim_csv_values {
    double *items; /* one for each row, in bytes or seconds where there is a unit; NAN if blank */
    enum plim_csv_dimension dimension;
    const char *rounded; /* a cell that was shortened for display, "1.2 GiB"; or NULL */
    bool has_date;       /* these three are for dates and times */
    bool has_clock;
    bool has_offset;
};

/* The caller frees `items`, after a failure too. */
int plim_csv_column_read(const struct plim_csv_layout *layout, const struct plim_csv_column *column,
                         struct plim_csv_values *values);

#endif
