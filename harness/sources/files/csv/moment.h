/* A date or a time of day in a cell, before it is known whether the file puts the day first. */
#ifndef PLIM_SOURCES_FILES_CSV_MOMENT_H
#define PLIM_SOURCES_FILES_CSV_MOMENT_H

#include <stdbool.h>

#define PLIM_CSV_DAY 86400.0
#define PLIM_CSV_HOUR 3600.0
#define PLIM_CSV_MINUTE 60.0

struct plim_csv_moment {
    /* Unix time with the month first, and with the day first; NAN if impossible. Without a date
     * both are the seconds since midnight. */
    double readings[2];
    bool has_date;
    bool has_clock;
    bool has_offset;
};

/*
 * Reads ISO 8601, dates with slashes, dots or English month names, and what date(1) prints. A zone
 * that is known only by its letters, such as CET, counts as local time.
 */
bool plim_csv_moment_parse(const char *text, struct plim_csv_moment *moment);

#endif
