/* Series that were recorded elsewhere, as scripts, spreadsheets and Grafana save them. */
#ifndef PLIM_SOURCES_FILES_CSV_CSV_H
#define PLIM_SOURCES_FILES_CSV_CSV_H

#include "harness/model/recording.h"
#include "harness/util/error.h"

enum {
    PLIM_CSV_SIZE_LIMIT = 256 << 20,
    PLIM_CSV_COLUMN_LIMIT = 4096,
    PLIM_CSV_CELL_LIMIT = 10000000,
};

/*
 * Adds a series for each column of values to an initialized recording, and sets its `ops` and
 * `seconds`. If the file has no column of operations and `ops_per_row` is above 0, each row counts
 * as that many. The message of a failure names the path and, where there is one, the line.
 */
int plim_csv_read(const char *path, double ops_per_row, struct plim_recording *recording,
                  struct plim_error *err);

/* The same for text from plim_infile_decode(), which it overwrites. */
int plim_csv_parse(const char *path, char *text, double ops_per_row,
                   struct plim_recording *recording, struct plim_error *err);

#endif
