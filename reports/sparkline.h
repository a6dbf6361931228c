/* The shape of a series in one line of text. */
#ifndef PLIM_REPORTS_SPARKLINE_H
#define PLIM_REPORTS_SPARKLINE_H

#include "reports/wording.h"

enum {
    PLIM_SPARKLINE_WIDTH = 20
};

/* PLIM_SPARKLINE_WIDTH block characters, or nothing if there are no points. */
struct plim_phrase plim_sparkline(const struct plim_series *series);

#endif
