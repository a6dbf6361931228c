/* One page of metrics in the text format of Prometheus, or of OpenMetrics. */
#ifndef PLIM_SOURCES_SCRAPE_PROMETHEUS_H
#define PLIM_SOURCES_SCRAPE_PROMETHEUS_H

#include "harness/util/error.h"
#include "harness/util/intern.h"

enum {
    PLIM_PAGE_LINE_LIMIT = 1 << 20,
    PLIM_PAGE_SERIES_LIMIT = 2000000,
};

enum plim_metric_type {
    PLIM_METRIC_GAUGE, /* or of no stated type, and not named like a counter */
    PLIM_METRIC_COUNTER,
    PLIM_METRIC_OTHER, /* a part of a histogram or a summary, or the like */
};

struct plim_page_metric {
    const char *name;
    const char *series; /* the name, then any labels in order: depth{name="a",queue="b"} */
    enum plim_metric_type type;
    double value; /* may be NAN or infinite */
};

/* All zeroes is an empty page. */
struct plim_page {
    PLIM_VEC(struct plim_page_metric) metrics; /* each series once, at its number in `series` */
    struct plim_intern series;
    struct plim_intern names;
};

/*
 * A message names the line but never quotes it, since a server may echo credentials. Call fini
 * after a failure too.
 */
int plim_page_parse(const char *text, size_t size, struct plim_page *page, struct plim_error *err);
void plim_page_fini(struct plim_page *page);

/* The value of a series, or NAN. */
double plim_page_value(const struct plim_page *page, const char *series);

#endif
