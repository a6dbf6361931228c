/* Series that were recorded elsewhere, as scripts, spreadsheets and monitors save them. */
#ifndef PLIM_SOURCES_FILES_CSV_CSV_H
#define PLIM_SOURCES_FILES_CSV_CSV_H

#include "harness/model/recording.h"
#include "harness/util/infile.h"

/*
 * Adds a series for each column of values to an initialized recording, and sets its `ops` and
 * `seconds`. If the file has no column of operations and `ops_per_row` is above 0, each row counts
 * as that many. The message of a failure names the path and, where there is one, the line.
 */
int plim_csv_read(const char *path, struct plim_infile *file, double ops_per_row,
                  struct plim_recording *recording, struct plim_error *err);

#endif
