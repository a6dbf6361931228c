/* Writing XML and HTML such that no text can be left unescaped by mistake. */
#ifndef PLIM_REPORTS_MARKUP_H
#define PLIM_REPORTS_MARKUP_H

#include "harness/util/memory.h"

#include <stdio.h>

/*
 * Like fprintf(), but the argument of each %s is made printable and escaped, so that it is text
 * both between tags and inside a quoted attribute. NULL is an empty text. The other conversions
 * are %d, %u, %zu and those of a double.
 */
PLIM_PRINTF(2, 3) void plim_markup(FILE *out, const char *format, ...);

/* How many bytes a printable text takes once it is escaped. */
size_t plim_markup_size(const char *text);

/* Escapes a text of several lines, whose ends are kept. */
void plim_markup_lines(FILE *out, const char *text);

#endif
