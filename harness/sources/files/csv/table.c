#include "harness/sources/files/csv/table.h"

#include "harness/sources/files/csv/moment.h"
#include "harness/sources/files/csv/names.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_VALUE = 100 /* bytes; no number or date is as long */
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

static struct plim_csv_cell value_cell(char *text, enum plim_csv_kind kind,
                                       const double readings[2], bool trait)
{
    const bool traits[] = {kind == PLIM_CSV_NUMBER, trait, isnan(readings[0]), isnan(readings[1]),
                           readings[0] == readings[1]};
    struct plim_csv_cell cell = {.text = text,
                                 .rank = readings[isnan(readings[0]) ? 1 : 0],
                                 .kind = kind,
                                 .form = 1,
                                 .words_at = (uint8_t)strlen(text)};
    for (size_t i = 0; i < PLIM_LEN(traits); i++)
        cell.form = (uint8_t)(cell.form << 1 | traits[i]);
    return cell;
}

struct plim_csv_cell plim_csv_cell_parse(char *text)
{
    struct plim_csv_number number;
    struct plim_csv_moment moment;
    const bool is_short = strnlen(text, LONGEST_VALUE) < LONGEST_VALUE;
    if (is_short && plim_csv_number_parse(text, &number)) {
        const bool is_size = number.unit.dimension == PLIM_CSV_SIZE;
        struct plim_csv_cell cell = value_cell(text, PLIM_CSV_NUMBER, number.readings, is_size);
        cell.rank *= number.unit.factor;
        cell.words_at = is_size ? cell.words_at : (uint8_t)(number.suffix - text);
        return cell;
    }
    if (is_short && plim_csv_moment_parse(text, &moment))
        return value_cell(text, PLIM_CSV_MOMENT, moment.readings, moment.has_date);
    return (struct plim_csv_cell){
        text, NAN, .kind = plim_csv_means_no_value(text) ? PLIM_CSV_BLANK : PLIM_CSV_TEXT};
}

int plim_csv_next_line(const struct plim_csv_table *table, struct plim_infile *file, char **line)
{
    const int rc = plim_infile_next_line(file, line, table->err);
    return rc < 0 ? plim_error_wrap(table->err, rc, "%s", table->path) : rc;
}

void plim_csv_draft_add(struct plim_csv_draft *draft, const char *text, bool adjoins)
{
    /* One cell past the limit is enough to refuse the row. */
    const size_t room = PLIM_CSV_COLUMN_LIMIT + (*text != '\0');
    if (draft->adjoins.count >= room)
        return;
    *PLIM_VEC_PUSH(&draft->adjoins) = adjoins;
    draft->filled = *text != '\0' ? (uint32_t)draft->adjoins.count : draft->filled;
    do
        *PLIM_VEC_PUSH(&draft->texts) = *text;
    while (*text++ != '\0');
}

void plim_csv_draft_fini(struct plim_csv_draft *draft)
{
    free(draft->texts.items);
    free(draft->adjoins.items);
}

static struct plim_csv_row make_row(const struct plim_csv_draft *draft)
{
    struct plim_csv_row row = {.count = draft->filled, .weight = 1};
    row.cells = plim_realloc(NULL, row.count * sizeof *row.cells + draft->texts.count, 1);
    char *text = memcpy(&row.cells[row.count], draft->texts.items, draft->texts.count);
    for (uint32_t i = 0; i < row.count; i++, text += strlen(text) + 1) {
        row.cells[i] = plim_csv_cell_parse(text);
        row.cells[i].adjoins = draft->adjoins.items[i];
        row.has_value |= plim_csv_is_value(row.cells[i].kind);
    }
    return row;
}

int plim_csv_table_add(struct plim_csv_table *table, struct plim_csv_draft *draft, uint32_t line,
                       bool comment)
{
    if (draft->filled > PLIM_CSV_COLUMN_LIMIT)
        return plim_csv_fail(table, line, "this row is over the limit of %s columns",
                             plim_show_number(PLIM_CSV_COLUMN_LIMIT).text);
    if (draft->filled > 0) {
        struct plim_csv_row row = make_row(draft);
        row.line = line;
        row.comment = comment && !plim_csv_means_no_value(row.cells[0].text);
        *PLIM_VEC_PUSH(&table->rows) = row;
        table->width = row.count > table->width ? row.count : table->width;
    }
    draft->texts.count = draft->adjoins.count = draft->filled = 0;
    if ((table->rows.count + table->rows_dropped) * table->width > PLIM_CSV_CELL_LIMIT)
        return plim_csv_fail(table, line, "the table is over the limit of %s cells",
                             plim_show_number(PLIM_CSV_CELL_LIMIT).text);
    return 0;
}

void plim_csv_table_fini(struct plim_csv_table *table)
{
    PLIM_VEC_EACH(struct plim_csv_row, row, &table->rows)
        free(row->cells);
    free(table->rows.items);
}

void plim_csv_join_words(struct plim_csv_row *row)
{
    uint32_t last = 0;
    for (uint32_t i = 1; i < row->count; i++) {
        if (row->cells[i].adjoins) {
            row->cells[i].text[-1] = ' ';
            row->cells[last].kind = PLIM_CSV_TEXT;
        } else {
            row->cells[++last] = row->cells[i];
        }
    }
    row->count = last + 1;
}

struct plim_csv_cell plim_csv_cell(const struct plim_csv_row *row, size_t column)
{
    static char nothing[] = "";
    return column < row->count ? row->cells[column]
                               : (struct plim_csv_cell){nothing, NAN, .kind = PLIM_CSV_BLANK};
}
