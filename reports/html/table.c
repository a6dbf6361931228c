#include "reports/html/table.h"

#include "reports/markup.h"
#include "reports/wording.h"

#include <math.h>

void plim_table_begin(FILE *out, const char *const *headings)
{
    fputs("<div class=\"scroll\"><table class=\"sortable\" rules=\"rows\" cellpadding=\"6\">\n"
          "<thead><tr>",
          out);
    for (size_t i = 0; headings[i] != NULL; i++)
        plim_markup(out, "<th scope=\"col\" class=\"%s\">%s</th>", i > 0 ? "number" : "name",
                    headings[i]);
    fputs("</tr></thead>\n<tbody>\n", out);
}

void plim_table_number(FILE *out, double value, const char *text)
{
    if (isfinite(value))
        plim_markup(out, "<td class=\"number\" data-value=\"%.9g\">%s</td>", value, text);
    else
        fputs("<td class=\"number\">–</td>", out);
}

void plim_table_amount(FILE *out, enum plim_unit unit, double amount)
{
    plim_table_number(out, amount, plim_phrase_amount(unit, amount).text);
}

void plim_table_share(FILE *out, double share)
{
    if (!isfinite(share)) {
        plim_table_number(out, share, "");
        return;
    }
    plim_markup(out,
                "<td class=\"number\" data-value=\"%.9g\">%s <svg class=\"share\" width=\"48\" "
                "height=\"8\" aria-hidden=\"true\"><rect class=\"track\" width=\"48\" height=\"8\" "
                "fill=\"#e3e8ee\"/><rect class=\"bar\" width=\"%.1f\" height=\"8\" "
                "fill=\"#1f6fb5\"/></svg></td>",
                share, plim_phrase_percent(share).text, 48 * fmin(fmax(share, 0), 1));
}

void plim_table_end(FILE *out)
{
    fputs("</tbody></table></div>\n", out);
}
