/* Quantities as people type and read them. */
#ifndef PLIM_UTIL_UNITS_H
#define PLIM_UTIL_UNITS_H

#include "harness/util/error.h"

#include <stdint.h>

/* Each returns 0, or -EINVAL with a message that quotes the text and shows a good example. */

/* "4096", "64k", "1.5 MiB", "2 GB". kB, MB and GB are powers of 1000; KiB and a bare k of 1024. */
int plim_parse_size(const char *text, double *bytes, struct plim_error *err);
/* "90s", "1h30m", "250 ms", "2 days". A number without a unit is refused, except for 0. */
int plim_parse_duration(const char *text, double *seconds, struct plim_error *err);
/* A whole number: "400000", "400,000", "400_000", "400k", "1e6", "2M". Here k is 1000. */
int plim_parse_count(const char *text, uint64_t *count, struct plim_error *err);
/* A finite number: "0.3", "-2", "1e-3", "10k", or "30%", which is 0.3. */
int plim_parse_number(const char *text, double *number, struct plim_error *err);

/* The bytes or seconds in one unit of that name, in any case: "MiB", "min". 0 if there is none. */
double plim_size_unit(const char *word);
double plim_duration_unit(const char *word);

/* Returned by value, so that it can stand among printf's arguments: plim_show_bytes(n).text */
struct plim_shown {
    char text[48];
};

struct plim_shown plim_show_number(double number);    /* "0.00213", "48", "48.5", "1,234,567" */
struct plim_shown plim_show_bytes(double bytes);      /* "0.016 B", "48 B", "1.5 MiB" */
struct plim_shown plim_show_duration(double seconds); /* "250 ms", "12 s", "1 h 30 min" */

#endif
