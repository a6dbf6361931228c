#include "harness/util/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0" /* as in text that was pasted from a page */

struct unit {
    const char *names; /* separated by spaces, matched in any case; "-" is no unit at all */
    double factor;
};

static const struct unit size_units[] = {
    {"- b byte bytes", 1},
    {"k ki kib", 0x1p10},
    {"m mi mib", 0x1p20},
    {"g gi gib", 0x1p30},
    {"t ti tib", 0x1p40},
    {"kb kbytes kilobytes", 1e3},
    {"mb mbytes megabytes", 1e6},
    {"gb gbytes gigabytes", 1e9},
    {"tb", 1e12},
    {NULL, 0},
};

static const struct unit time_units[] = {
    {"ns nanos nanosecond nanoseconds", 1e-9},
    {"us \xc2\xb5s \xce\xbcs usec micros microsecond microseconds", 1e-6},
    {"ms msec millis millisecond milliseconds", 1e-3},
    {"s sec secs second seconds", 1},
    {"m min mins minute minutes", 60},
    {"h hr hrs hour hours", 3600},
    {"d day days", 86400},
    {"w week weeks", 604800},
    {NULL, 0},
};

static const struct unit number_units[] = {
    {"-", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"%", 0.01}, {NULL, 0},
};

static const char *skip_spaces(const char *at)
{
    for (;;) {
        at += strspn(at, " \t");
        if (strncmp(at, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) != 0)
            return at;
        at += strlen(NO_BREAK_SPACE);
    }
}

/* A comma counts only where it cannot be a decimal one: "1,000" is read and "1,5" is not. */
static bool is_separator(const char *start, const char *at)
{
    if (at == start || !isdigit((unsigned char)at[-1]))
        return false;
    if (*at == '_')
        return isdigit((unsigned char)at[1]);
    return *at == ',' && *start != '0' && strspn(start, DIGITS) <= 3 && strspn(at + 1, DIGITS) == 3;
}

/* Copies the leading digits of `*at` without their separators, and moves past them. */
static size_t read_digits(const char **at, char *digits, size_t room)
{
    size_t length = 0;
    for (const char *start = *at; length + 1 < room; ++*at) {
        if (isdigit((unsigned char)**at))
            digits[length++] = **at;
        else if (!is_separator(start, *at))
            break;
    }
    digits[length] = '\0';
    return length;
}

static bool read_magnitude(const char **at, double *value)
{
    char text[96];
    const size_t whole = read_digits(at, text, sizeof text / 2);
    const size_t rest = strspn(*at, DIGITS ".eE+-");
    if (isdigit((unsigned char)**at) || rest >= sizeof text / 2 || (whole == 0 && **at != '.'))
        return false;
    snprintf(text + whole, sizeof text - whole, "%.*s", (int)rest, *at);
    char *end = NULL;
    *value = strtod(text, &end);
    *at += (size_t)(end - text) - whole;
    return end != text;
}

static bool names_include(const char *names, const char *word, size_t length)
{
    while (*names != '\0') {
        const size_t span = strcspn(names, " ");
        if (span == length && strncasecmp(names, word, length) == 0)
            return true;
        names += span + (names[span] == ' ');
    }
    return false;
}

/* 0 if the word is none of the units. */
static double find_factor(const struct unit *units, const char *word, size_t length)
{
    for (; units->names != NULL && *word != '-'; units++) {
        if (length == 0 ? units->names[0] == '-' : names_include(units->names, word, length))
            return units->factor;
    }
    return 0;
}

double plim_size_unit(const char *word)
{
    return find_factor(size_units, word, strlen(word));
}

double plim_duration_unit(const char *word)
{
    return find_factor(time_units, word, strlen(word));
}

/* Reads one number and its unit, and the spaces around them. */
static bool read_quantity(const char **at, const struct unit *units, double *value)
{
    *at = skip_spaces(*at);
    if (!read_magnitude(at, value))
        return false;
    const char *word = skip_spaces(*at);
    const size_t length = strcspn(word, DIGITS " \t.");
    *at = skip_spaces(word + length);
    const double factor = find_factor(units, word, length);
    *value *= factor;
    return factor > 0 && isfinite(*value);
}

int plim_parse_size(const char *text, double *bytes, struct plim_error *err)
{
    const char *at = text;
    if (read_quantity(&at, size_units, bytes) && *at == '\0')
        return 0;
    return plim_error_set(err, -EINVAL, "'%s' is not a size, such as 4096, 64k or 1.5 MiB", text);
}

int plim_parse_duration(const char *text, double *seconds, struct plim_error *err)
{
    *seconds = 0;
    if (strcmp(text, "0") == 0)
        return 0;
    const char *at = text;
    for (double part = 0; read_quantity(&at, time_units, &part);) {
        *seconds += part;
        if (*at == '\0' && isfinite(*seconds))
            return 0;
    }
    return plim_error_set(err, -EINVAL, "'%s' is not a duration, such as 500ms, 90s or 1h30m",
                          text);
}

int plim_parse_number(const char *text, double *number, struct plim_error *err)
{
    const char *at = skip_spaces(text);
    const double sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (read_quantity(&at, number_units, number) && *at == '\0') {
        *number *= sign;
        return 0;
    }
    return plim_error_set(err, -EINVAL, "'%s' is not a number, such as 250, 0.3 or 30%%", text);
}

int plim_parse_count(const char *text, uint64_t *count, struct plim_error *err)
{
    /* Plain digits keep all 64 bits, which a double would round. */
    char digits[32];
    const char *at = skip_spaces(text);
    if (read_digits(&at, digits, sizeof digits) > 0 && *skip_spaces(at) == '\0') {
        errno = 0;
        *count = strtoull(digits, NULL, 10);
        return errno == 0 ? 0 : plim_error_set(err, -EINVAL, "'%s' is too large", text);
    }
    double value = 0;
    at = text;
    if (strchr(text, '%') == NULL && read_quantity(&at, number_units, &value) && *at == '\0' &&
        value <= 0x1p53 && fabs(value - round(value)) <= value * 1e-15) {
        *count = (uint64_t)round(value);
        return 0;
    }
    return plim_error_set(err, -EINVAL, "'%s' is not a whole number, such as 400000 or 400k", text);
}

static struct plim_shown show_grouped(double number)
{
    char digits[32];
    const int length = snprintf(digits, sizeof digits, "%.0f", fabs(number));
    struct plim_shown shown = {""};
    char *end = stpcpy(shown.text, number < 0 ? "-" : "");
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    return shown;
}

struct plim_shown plim_show_number(double number)
{
    struct plim_shown shown = {"?"};
    const double size = fabs(number);
    if (size >= 99.95 && size < 1e18)
        return show_grouped(number);
    if (isfinite(number))
        snprintf(shown.text, sizeof shown.text, "%.3g", number == 0 ? 0.0 : number);
    return shown;
}

static struct plim_shown show_with_unit(double number, const char *unit)
{
    struct plim_shown shown;
    snprintf(shown.text, sizeof shown.text, "%.32s %s", plim_show_number(number).text, unit);
    return shown;
}

struct plim_shown plim_show_bytes(double bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t i = 0;
    for (; fabs(bytes) >= 1023.5 && i + 1 < PLIM_LEN(names); i++)
        bytes /= 1024;
    return show_with_unit(bytes, names[i]);
}

static struct plim_shown show_two_units(double small_units, double per_large, const char *large,
                                        const char *small)
{
    const double rounded = round(small_units);
    const double rest = fmod(rounded, per_large);
    struct plim_shown shown = show_with_unit((rounded - rest) / per_large, large);
    const size_t length = strlen(shown.text);
    if (rest > 0)
        snprintf(shown.text + length, sizeof shown.text - length, " %.0f %s", rest, small);
    return shown;
}

struct plim_shown plim_show_duration(double seconds)
{
    if (!isfinite(seconds))
        return show_with_unit(seconds, "s");
    /* Each bound is where the smaller unit would round up to the larger. */
    if (seconds >= 86400 - 30)
        return show_two_units(seconds / 3600, 24, "d", "h");
    if (seconds >= 3600 - 0.5)
        return show_two_units(seconds / 60, 60, "h", "min");
    if (seconds >= 60 - 0.05)
        return show_two_units(seconds, 60, "min", "s");
    if (seconds >= 0.9995 || seconds <= 0)
        return show_with_unit(seconds, "s");
    if (seconds >= 0.9995e-3)
        return show_with_unit(seconds * 1e3, "ms");
    return seconds >= 0.9995e-6 ? show_with_unit(seconds * 1e6, "\xc2\xb5s")
                                : show_with_unit(seconds * 1e9, "ns");
}
