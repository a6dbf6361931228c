/* A flame graph, drawn with the outermost call on top. */
#ifndef PLIM_REPORTS_HTML_FLAME_H
#define PLIM_REPORTS_HTML_FLAME_H

#include "reports/html/section.h"

struct plim_flame {
    enum plim_unit unit;
    bool differential; /* the amounts are changes: width is their size, and colour their sign */
    const struct plim_holdings *holdings;
};

/* The graph, and a line on what was folded away to fit section->flame_bytes. */
void plim_html_flame(const struct plim_section *section, const struct plim_flame *flame);

#endif
