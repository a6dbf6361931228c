#include "reports/markup.h"

#include "harness/util/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static const char special[] = "&<>\"'";
static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};

size_t plim_markup_size(const char *text)
{
    size_t size = strlen(text);
    for (const char *at = strpbrk(text, special); at != NULL; at = strpbrk(at + 1, special))
        size += strlen(entities[strchr(special, *at) - special]) - 1;
    return size;
}

static void put_escaped(FILE *out, const char *text)
{
    char *printable = plim_text_printable(text);
    for (const char *at = printable; *at != '\0';) {
        const size_t plain = strcspn(at, special);
        fwrite(at, 1, plain, out);
        at += plain;
        if (*at != '\0')
            fputs(entities[strchr(special, *at++) - special], out);
    }
    free(printable);
}

/* Writes the conversion that follows a percent sign, and returns what comes after it. */
static const char *put_conversion(FILE *out, const char *at, va_list *args)
{
    int precision = 6;
    if (*at == '.') {
        char *end = NULL;
        precision = (int)strtol(at + 1, &end, 10);
        at = end;
    }
    if (*at == 's') {
        put_escaped(out, va_arg(*args, const char *));
    } else if (*at == 'd') {
        fprintf(out, "%d", va_arg(*args, int));
    } else if (*at == 'u') {
        fprintf(out, "%u", va_arg(*args, unsigned));
    } else if (plim_text_starts_with(at, "zu")) {
        fprintf(out, "%zu", va_arg(*args, size_t));
        at++;
    } else if (*at == 'f' || *at == 'g') {
        fprintf(out, *at == 'f' ? "%.*f" : "%.*g", precision, va_arg(*args, double));
    } else {
        assert(*at == '%');
        fputc('%', out);
    }
    return at + 1;
}

void plim_markup(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    for (const char *at = format; *at != '\0';) {
        const size_t plain = strcspn(at, "%");
        fwrite(at, 1, plain, out);
        at = at[plain] == '%' ? put_conversion(out, at + plain + 1, &args) : at + plain;
    }
    va_end(args);
}

void plim_markup_lines(FILE *out, const char *text)
{
    while (*text != '\0') {
        const size_t length = strcspn(text, "\n");
        char *line = plim_memdup(text, length);
        plim_markup(out, "%s\n", line);
        free(line);
        text += length + (text[length] == '\n');
    }
}
