/* Text cut into rows and cells, at whichever separator leaves the most numbers and dates whole. */
#ifndef PLIM_SOURCES_FILES_CSV_TABLE_H
#define PLIM_SOURCES_FILES_CSV_TABLE_H

#include "harness/util/error.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>

enum plim_csv_kind {
    PLIM_CSV_BLANK, /* empty, or a mark for no value: "NaN", "#N/A" */
    PLIM_CSV_NUMBER,
    PLIM_CSV_MOMENT,
    PLIM_CSV_TEXT,
};

struct plim_csv_cell {
    const char *text; /* trimmed and unquoted, within the table's text */
    enum plim_csv_kind kind;
};

struct plim_csv_row {
    uint32_t first; /* in the table's cells */
    uint32_t count; /* up to its last cell that is not empty; at least 1 */
    uint32_t line;
    bool comment; /* it starts with '#' */
    bool has_value;
};

struct plim_csv_table {
    const char *path;
    struct plim_error *err;
    char *text;
    char separator;
    size_t width;
    PLIM_VEC(struct plim_csv_cell) cells;
    PLIM_VEC(struct plim_csv_row) rows;
};

/* Overwrites `text`, and borrows it like the path and the error. Call fini after a failure too. */
int plim_csv_table_init(struct plim_csv_table *table, const char *path, char *text,
                        struct plim_error *err);
void plim_csv_table_fini(struct plim_csv_table *table);

/* A cell past the end of its row is blank. */
struct plim_csv_cell plim_csv_cell(const struct plim_csv_table *table,
                                   const struct plim_csv_row *row, size_t column);

/* Makes one cell of each run of words in `row` that single spaces separate. */
void plim_csv_join_words(struct plim_csv_table *table, struct plim_csv_row *row);

static inline bool plim_csv_is_value(enum plim_csv_kind kind)
{
    return kind == PLIM_CSV_NUMBER || kind == PLIM_CSV_MOMENT;
}

/* Sets a message that names the file, and the line unless that is 0. Gives -EINVAL. */
#define plim_csv_fail(table, line, ...) (plim_csv_complain(table, line, __VA_ARGS__), -EINVAL)
PLIM_PRINTF(3, 4)
void plim_csv_complain(const struct plim_csv_table *table, uint32_t line, const char *format, ...);

#endif
