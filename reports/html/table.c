#include "reports/html/table.h"

#include "reports/markup.h"
#include "reports/wording.h"

#include <math.h>

void plim_table_begin(const struct plim_html_table *table)
{
    fputs("<table class=\"sortable\" rules=\"rows\" cellpadding=\"6\">\n<thead><tr>", table->out);
    for (size_t i = 0; i < PLIM_TABLE_COLUMNS; i++) {
        if (table->headings[i] != NULL)
            plim_markup(table->out, "<th scope=\"col\" class=\"%s\">%s</th>",
                        i > 0 ? "number" : "name", table->headings[i]);
    }
    fputs("</tr></thead>\n<tbody>\n", table->out);
}

static void write_cell(struct plim_html_table *table, double value, const char *text, bool bar)
{
    const char *heading = table->headings[++table->column];
    if (heading == NULL)
        return;
    plim_markup(table->out, "<td class=\"number\" data-label=\"%s\"", heading);
    if (!isfinite(value)) {
        fputs(">–</td>", table->out);
        return;
    }
    plim_markup(table->out, " data-value=\"%.9g\">%s", value, text);
    if (bar)
        plim_markup(table->out,
                    " <svg class=\"share\" width=\"48\" height=\"8\" aria-hidden=\"true\">"
                    "<rect class=\"track\" width=\"48\" height=\"8\" fill=\"#e3e8ee\"/>"
                    "<rect class=\"bar\" width=\"%.1f\" height=\"8\" fill=\"#1f6fb5\"/></svg>",
                    48 * fmin(fmax(value, 0), 1));
    fputs("</td>", table->out);
}

void plim_table_number(struct plim_html_table *table, double value, const char *text)
{
    write_cell(table, value, text, false);
}

void plim_table_amount(struct plim_html_table *table, enum plim_unit unit, double amount)
{
    write_cell(table, amount, plim_phrase_amount(unit, amount).text, false);
}

void plim_table_share(struct plim_html_table *table, double share)
{
    write_cell(table, share, plim_phrase_percent(share).text, true);
}

void plim_table_end_row(struct plim_html_table *table)
{
    fputs("</tr>\n", table->out);
    table->column = 0;
}

void plim_table_end(const struct plim_html_table *table)
{
    fputs("</tbody></table>\n", table->out);
}
