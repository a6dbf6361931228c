#include "harness/sources/files/csv/table.h"

#include "harness/sources/files/csv/csv.h"
#include "harness/sources/files/csv/moment.h"
#include "harness/sources/files/csv/names.h"
#include "harness/sources/files/csv/number.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Of two that do equally well the earlier is taken. A space stands for any run of blanks. */
#define SEPARATORS "\t;,| "

enum {
    SAMPLE_LINES = 200,
    SAMPLE_BYTES = 1 << 20,
    LONGEST_VALUE = 100,
};

struct cursor {
    char *at;
    uint32_t line;
    char separator;
};

void plim_csv_complain(const struct plim_csv_table *table, uint32_t line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *problem = plim_vformat(format, args);
    va_end(args);
    char *shown = plim_text_printable(problem);
    if (line > 0)
        plim_error_say(table->err, "%s:%u: %s", table->path, line, shown);
    else
        plim_error_say(table->err, "%s: %s", table->path, shown);
    free(shown);
    free(problem);
}

static enum plim_csv_kind classify(const char *text)
{
    struct plim_csv_number number;
    struct plim_csv_moment moment;
    if (strnlen(text, LONGEST_VALUE) == LONGEST_VALUE)
        return PLIM_CSV_TEXT;
    if (plim_csv_number_parse(text, &number))
        return PLIM_CSV_NUMBER;
    if (plim_csv_moment_parse(text, &moment))
        return PLIM_CSV_MOMENT;
    return plim_csv_means_no_value(text) ? PLIM_CSV_BLANK : PLIM_CSV_TEXT;
}

/* The length of the blank that starts `text`, be it a no-break or a narrow space; or 0. */
static size_t blank_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text == ' ' || *text == '\t' || *text == '\n';
    if (plim_text_starts_with(text, "\xc2\xa0"))
        return 2;
    const bool narrow =
        plim_text_starts_with(text, "\xe2\x80\xaf") || plim_text_starts_with(text, "\xe2\x80\x89");
    return narrow ? 3 : 0;
}

/* Drops the blanks at both ends, and turns each run of them into one plain space. */
static char *tidy_blanks(char *text)
{
    char *out = text;
    for (const char *at = text; *at != '\0';) {
        const size_t blank = blank_length(at);
        if (blank == 0)
            *out++ = *at;
        else if (out > text && out[-1] != ' ')
            *out++ = ' ';
        at += blank > 0 ? blank : 1;
    }
    out -= out > text && out[-1] == ' ';
    *out = '\0';
    return text;
}

static bool ends_cell(const struct cursor *cursor)
{
    const char c = *cursor->at;
    return c == cursor->separator || c == '\n' || c == '\0' ||
           (c == '\t' && cursor->separator == ' ');
}

/* Moves the quoted text down to `out`, and gives its end; NULL if the quote is never closed. */
static char *unquote(struct cursor *cursor, char *out)
{
    for (cursor->at++; *cursor->at != '\0'; *out++ = *cursor->at++) {
        if (*cursor->at == '"' && *++cursor->at != '"')
            return out;
        cursor->line += *cursor->at == '\n';
    }
    return NULL;
}

/* Scripts leave the labels of a Prometheus series unquoted, commas and all. */
static size_t labels_length(const char *at)
{
    const size_t inside = *at == '{' ? strcspn(at + 1, "{}\n") : 0;
    return inside > 0 && at[inside + 1] == '}' && at[inside] == '"' ? inside + 2 : 0;
}

/* Gives the cell's text and the character that ended it, or NULL for an unclosed quote. */
static char *cut_cell(struct cursor *cursor, char *ending)
{
    cursor->at += strspn(cursor->at, cursor->separator == '\t' ? " " : " \t");
    char *text = cursor->at;
    char *out = *text == '"' ? unquote(cursor, text) : text;
    if (out == NULL)
        return NULL;
    for (size_t labels = 0; labels > 0 || !ends_cell(cursor); labels -= labels > 0) {
        labels = labels > 0 ? labels : labels_length(cursor->at);
        *out++ = *cursor->at++;
    }
    *ending = *cursor->at;
    cursor->at += *ending != '\0';
    cursor->line += *ending == '\n';
    *out = '\0';
    return tidy_blanks(text);
}

static int cut_row(struct plim_csv_table *table, struct cursor *cursor)
{
    struct plim_csv_row row = {
        .first = (uint32_t)table->cells.count, .line = cursor->line, .comment = *cursor->at == '#'};
    uint32_t position = 0;
    for (char ending = ','; ending != '\n' && ending != '\0';) {
        const uint32_t line = cursor->line;
        const char *text = cut_cell(cursor, &ending);
        if (text == NULL)
            return plim_csv_fail(table, line, "a quote is opened here and never closed");
        const enum plim_csv_kind kind = classify(text);
        row.has_value |= plim_csv_is_value(kind);
        if (++position <= PLIM_CSV_COLUMN_LIMIT)
            *PLIM_VEC_PUSH(&table->cells) = (struct plim_csv_cell){text, kind};
        else if (*text != '\0')
            return plim_csv_fail(table, line, "this row is over the limit of %s columns",
                                 plim_show_number(PLIM_CSV_COLUMN_LIMIT).text);
        row.count = *text != '\0' ? position : row.count;
    }
    table->cells.count = row.first + row.count;
    if (row.count == 0)
        return 0;
    row.comment = row.comment && !plim_csv_means_no_value(table->cells.items[row.first].text);
    *PLIM_VEC_PUSH(&table->rows) = row;
    table->width = row.count > table->width ? row.count : table->width;
    if (table->rows.count * table->width > PLIM_CSV_CELL_LIMIT)
        return plim_csv_fail(table, row.line, "the table is over the limit of %s cells",
                             plim_show_number(PLIM_CSV_CELL_LIMIT).text);
    return 0;
}

static int cut_rows(struct plim_csv_table *table, struct cursor cursor)
{
    table->separator = cursor.separator;
    int rc = 0;
    while (rc == 0 && *cursor.at != '\0')
        rc = cut_row(table, &cursor);
    return rc;
}

/* How much of the sample lies in values, in rows that the separator divides at all. */
static size_t score(const struct plim_csv_table *table, const char *text, size_t size,
                    char separator)
{
    struct plim_csv_table trial = {.path = table->path, .err = table->err};
    char *copy = plim_memdup(text, size);
    cut_rows(&trial, (struct cursor){copy, 1, separator}); /* rows before a fault still count */
    size_t total = 0;
    PLIM_VEC_EACH(const struct plim_csv_row, row, &trial.rows) {
        for (size_t i = 0; row->count > 1 && i < row->count; i++) {
            const struct plim_csv_cell cell = plim_csv_cell(&trial, row, i);
            total += plim_csv_is_value(cell.kind) ? strlen(cell.text) + 1 : 0;
        }
    }
    plim_csv_table_fini(&trial);
    free(copy);
    return total;
}

static char guess_separator(const struct plim_csv_table *table, const char *text)
{
    size_t size = 0;
    for (size_t lines = 0; text[size] != '\0' && size < SAMPLE_BYTES && lines < SAMPLE_LINES;
         size++)
        lines += text[size] == '\n' && text[size + 1] != '\n';
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
        size_t points = score(table, text, size, *separator);
        /* Spaces also stand inside dates and before units, so they must win clearly. */
        points = *separator == ' ' ? points / 2 : points;
        if (points > best_score) {
            best = *separator;
            best_score = points;
        }
    }
    return best;
}

/* Excel's first line "sep=;", which some programs put in quotes. */
static void read_declared_separator(struct cursor *cursor)
{
    const char *at = cursor->at + (*cursor->at == '"');
    if (strncasecmp(at, "sep=", 4) != 0 || at[4] <= '\0' || at[4] == '\n' || at[4] == '"')
        return;
    cursor->separator = at[4];
    cursor->at += strcspn(cursor->at, "\n");
}

static const char *foreign_format(const char *text)
{
    text += strspn(text, " \t\n");
    if (*text == '<')
        return strcasestr(text, "<html") != NULL ? "an HTML page" : "XML";
    if ((*text == '{' || *text == '[') && strchr("\"{[", text[1 + strspn(text + 1, " \t\n")]))
        return "JSON";
    return NULL;
}

int plim_csv_table_init(struct plim_csv_table *table, const char *path, char *text,
                        struct plim_error *err)
{
    *table = (struct plim_csv_table){.path = path, .err = err, .text = text};
    const char *format = foreign_format(text);
    if (format != NULL)
        return plim_csv_fail(table, 0, "this is %s, not a table of numbers", format);
    struct cursor cursor = {text, 1, '\0'};
    read_declared_separator(&cursor);
    if (cursor.separator == '\0')
        cursor.separator = guess_separator(table, text);
    const int rc = cut_rows(table, cursor);
    return rc == 0 && table->rows.count == 0 ? plim_csv_fail(table, 0, "the file is empty") : rc;
}

void plim_csv_table_fini(struct plim_csv_table *table)
{
    free(table->cells.items);
    free(table->rows.items);
}

void plim_csv_join_words(struct plim_csv_table *table, struct plim_csv_row *row)
{
    struct plim_csv_cell *cells = &table->cells.items[row->first];
    uint32_t last = 0;
    for (uint32_t i = 1; i < row->count; i++) {
        const char *end = strchr(cells[i - 1].text, '\0');
        if (cells[i].text == end + 1) {
            table->text[end - table->text] = ' ';
            cells[last].kind = PLIM_CSV_TEXT;
        } else {
            cells[++last] = cells[i];
        }
    }
    row->count = last + 1;
}

struct plim_csv_cell plim_csv_cell(const struct plim_csv_table *table,
                                   const struct plim_csv_row *row, size_t column)
{
    return column < row->count ? table->cells.items[row->first + column]
                               : (struct plim_csv_cell){"", PLIM_CSV_BLANK};
}
