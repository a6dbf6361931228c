/* Text cut into rows and cells, at whichever separator leaves the most numbers and dates whole. */
#ifndef PLIM_SOURCES_FILES_CSV_DELIMITED_H
#define PLIM_SOURCES_FILES_CSV_DELIMITED_H

#include "harness/sources/files/csv/table.h"
#include "harness/util/infile.h"

/* `start` is the start of `file`, by which the separator is chosen. */
int plim_csv_read_delimited(struct plim_csv_table *table, struct plim_infile *file,
                            const char *start);

#endif
