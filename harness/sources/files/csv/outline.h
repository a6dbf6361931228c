/*
 * Bounds the memory of a long table. Rows are alike if they differ only in their values: they have
 * the same labels, gaps, units and decimal marks. Where very many are alike they are cut into
 * stretches, and of each stay some evenly spaced rows, and each column's lowest and highest. So
 * floors, peaks and clock changes are exact, and a row that is odd in any way is still there to be
 * refused.
 */
#ifndef PLIM_SOURCES_FILES_CSV_OUTLINE_H
#define PLIM_SOURCES_FILES_CSV_OUTLINE_H

#include "harness/sources/files/csv/table.h"

enum {
    PLIM_CSV_WHOLE_ROWS = 256 /* the first rows all stay */
};

/* Call it after each new row, with a `due` that starts at 0. It drops rows now and then. */
void plim_csv_outline_keep_up(struct plim_csv_table *table, size_t *due);
/* Makes the end of a table as thin as the rest, if that was thinned. */
void plim_csv_outline_finish(struct plim_csv_table *table);

#endif
