/* The clock, its zone and any names are picked out wherever they stand; what is left is a date. */
#include "harness/sources/files/csv/moment.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum {
    DATE_PARTS = 3,
    YEAR_DIGITS = 4,
    COMPACT_DATE_DIGITS = 8, /* "20270331" */
    ELAPSED_HOUR_DIGITS = 4,
    LAST_MINUTE = 59,
    LEAP_SECOND = 60,
    NOON = 12,
    FURTHEST_ZONE_HOURS = 14,
    SHORTEST_NAME = 3, /* letters of a month, a day or a zone */
    LONGEST_ZONE = 5,
    CENTURY_PIVOT = 70, /* two digits of a year stand for 1970 to 2069 */
    TM_YEAR_BASE = 1900,
};

struct parts {
    int numbers[DATE_PARTS]; /* of the date, in the order written */
    int widths[DATE_PARTS];
    int count;
    bool dotted;
    int month; /* if given by name */
    double clock;
    double offset;
};

static int read_digits(const char **at, int most, int *value)
{
    int width = 0;
    for (*value = 0; width < most && isdigit((unsigned char)**at); width++)
        *value = *value * 10 + (*(*at)++ - '0');
    return width;
}

static double read_fraction(const char **at)
{
    if ((**at != '.' && **at != ',') || !isdigit((unsigned char)(*at)[1]))
        return 0;
    double fraction = 0;
    double weight = 1;
    for (++*at; isdigit((unsigned char)**at); ++*at) {
        weight /= 10;
        fraction += (**at - '0') * weight;
    }
    return fraction;
}

/* "9:05", "09:05:30.25", "100:00:00" or, after a T, "090530". */
static bool read_clock(const char **at, bool compact, struct parts *parts)
{
    int hours = 0;
    int minutes = 0;
    int seconds = 0;
    read_digits(at, compact ? 2 : ELAPSED_HOUR_DIGITS, &hours);
    *at += **at == ':';
    if (!isnan(parts->clock) || read_digits(at, 2, &minutes) != 2 || minutes > LAST_MINUTE)
        return false;
    if (**at == ':' || (compact && isdigit((unsigned char)**at))) {
        *at += **at == ':';
        if (read_digits(at, 2, &seconds) != 2 || seconds > LEAP_SECOND)
            return false;
    }
    parts->clock = hours * PLIM_CSV_HOUR + minutes * PLIM_CSV_MINUTE + seconds + read_fraction(at);
    return true;
}

static bool read_offset(const char **at, struct parts *parts)
{
    const double sign = *(*at)++ == '-' ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    const int width = read_digits(at, 2, &hours);
    *at += **at == ':';
    read_digits(at, 2, &minutes);
    parts->offset = sign * (hours * PLIM_CSV_HOUR + minutes * PLIM_CSV_MINUTE);
    return width > 0 && hours <= FURTHEST_ZONE_HOURS && minutes <= LAST_MINUTE;
}

static bool read_date_number(const char **at, struct parts *parts)
{
    int value = 0;
    const int width = read_digits(at, COMPACT_DATE_DIGITS, &value);
    if (width == COMPACT_DATE_DIGITS && parts->count == 0 && **at == 'T') {
        *parts = (struct parts){{value / 10000, value / 100 % 100, value % 100},
                                {YEAR_DIGITS, 2, 2},
                                DATE_PARTS,
                                .clock = NAN,
                                .offset = NAN};
        return true;
    }
    if (parts->count == DATE_PARTS || (width > 2 && width != YEAR_DIGITS))
        return false;
    parts->dotted |= parts->count == 0 && **at == '.';
    parts->numbers[parts->count] = value;
    parts->widths[parts->count++] = width;
    return true;
}

/* The place, from 1, of the name that starts with at least three letters of `word`; or 0. */
static int find_name(const char *const *names, const char *word, size_t length)
{
    for (int i = 0; length >= SHORTEST_NAME && names[i] != NULL; i++) {
        if (strncasecmp(names[i], word, length) == 0)
            return i + 1;
    }
    return 0;
}

static bool is_word(const char *word, size_t length, const char *known)
{
    return length == strlen(known) && strncasecmp(word, known, length) == 0;
}

static bool read_word_after_clock(const char *word, size_t length, struct parts *parts)
{
    const bool afternoon = is_word(word, length, "pm");
    if (afternoon || is_word(word, length, "am")) {
        const bool valid = parts->clock < (NOON + 1) * PLIM_CSV_HOUR;
        parts->clock =
            fmod(parts->clock, NOON * PLIM_CSV_HOUR) + (afternoon ? NOON * PLIM_CSV_HOUR : 0);
        return valid;
    }
    const bool universal =
        is_word(word, length, "z") || is_word(word, length, "utc") || is_word(word, length, "gmt");
    if (universal && isnan(parts->offset))
        parts->offset = 0;
    return universal || (length >= SHORTEST_NAME && length <= LONGEST_ZONE &&
                         isupper((unsigned char)word[length - 1]));
}

static bool read_word(const char **at, struct parts *parts)
{
    static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                         "June",     "July",     "August", "September", "October",
                                         "November", "December", NULL};
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
    const char *word = *at;
    while (isalpha((unsigned char)**at))
        ++*at;
    const size_t length = (size_t)(*at - word);
    if (is_word(word, length, "t"))
        return parts->count == DATE_PARTS && read_clock(at, true, parts);
    if (parts->month == 0 && (parts->month = find_name(months, word, length)) != 0)
        return true;
    return find_name(days, word, length) != 0 ||
           (!isnan(parts->clock) && read_word_after_clock(word, length, parts));
}

static bool read_part(const char **at, struct parts *parts)
{
    const bool whole_date = parts->count + (parts->month != 0) == DATE_PARTS;
    if (isalpha((unsigned char)**at))
        return read_word(at, parts);
    if (isdigit((unsigned char)**at))
        return (*at)[strspn(*at, "0123456789")] == ':' ? read_clock(at, false, parts)
                                                       : read_date_number(at, parts);
    if (!isnan(parts->clock) && (**at == '+' || (**at == '-' && whole_date)))
        return read_offset(at, parts);
    return strchr(" -/.,_@", *(*at)++) != NULL;
}

static double midnight(int year, int month, int day)
{
    year += year < CENTURY_PIVOT ? 2000 : year < 100 ? 1900 : 0;
    struct tm date = {.tm_year = year - TM_YEAR_BASE, .tm_mon = month - 1, .tm_mday = day};
    const double seconds = (double)timegm(&date);
    return year >= TM_YEAR_BASE && date.tm_mon == month - 1 && date.tm_mday == day ? seconds : NAN;
}

static void read_date(const struct parts *parts, double readings[2])
{
    const int *n = parts->numbers;
    const bool year_first = parts->widths[0] == YEAR_DIGITS;
    readings[0] = readings[1] = NAN;
    if (parts->count + (parts->month != 0) != DATE_PARTS)
        return;
    if (parts->month != 0) {
        readings[0] = readings[1] = midnight(n[!year_first], parts->month, n[year_first]);
    } else if (year_first) {
        readings[0] = readings[1] = midnight(n[0], n[1], n[2]);
    } else if (parts->widths[2] >= 2) {
        readings[1] = midnight(n[2], n[1], n[0]);
        readings[0] = parts->dotted ? readings[1] : midnight(n[2], n[0], n[1]);
    }
}

bool plim_csv_moment_parse(const char *text, struct plim_csv_moment *moment)
{
    struct parts parts = {.clock = NAN, .offset = NAN};
    while (*text != '\0') {
        if (!read_part(&text, &parts))
            return false;
    }
    *moment = (struct plim_csv_moment){
        .has_date = parts.count > 0 || parts.month != 0,
        .has_clock = !isnan(parts.clock),
        .has_offset = !isnan(parts.offset),
    };
    if (moment->has_date)
        read_date(&parts, moment->readings);
    const double clock =
        (moment->has_clock ? parts.clock : 0) - (moment->has_offset ? parts.offset : 0);
    moment->readings[0] += clock;
    moment->readings[1] += clock;
    return (moment->has_date || moment->has_clock) &&
           !(isnan(moment->readings[0]) && isnan(moment->readings[1]));
}
