/* A number in a cell, before it is known whether the file's decimal mark is a point or a comma. */
#ifndef PLIM_SOURCES_FILES_CSV_NUMBER_H
#define PLIM_SOURCES_FILES_CSV_NUMBER_H

#include <stdbool.h>

enum plim_csv_dimension {
    PLIM_CSV_BARE,     /* no unit */
    PLIM_CSV_MULTIPLE, /* "K", "Mil" */
    PLIM_CSV_SIZE,
    PLIM_CSV_DURATION,
    PLIM_CSV_OTHER, /* "%", "req/s": it is left as it is */
};

struct plim_csv_unit {
    enum plim_csv_dimension dimension;
    double factor; /* to bytes or seconds */
};

struct plim_csv_number {
    double readings[2]; /* with a decimal point, and with a decimal comma; NAN if impossible */
    const char *suffix; /* the unit as written */
    struct plim_csv_unit unit;
};

bool plim_csv_number_parse(const char *text, struct plim_csv_number *number);

/* A word that names no known unit is PLIM_CSV_OTHER. */
struct plim_csv_unit plim_csv_unit_parse(const char *word);

#endif
