/* Which metrics of a page become series. Counters always rise, so only gauges do. */
#ifndef PLIM_SOURCES_SCRAPE_GAUGES_H
#define PLIM_SOURCES_SCRAPE_GAUGES_H

#include "harness/model/recording.h"
#include "harness/sources/scrape/backlogs.h"

#define PLIM_METRIC_SERIES "metric_series" /* how many series the page has */

enum {
    PLIM_LABELLED_GAUGE_LIMIT =
        256 /* series with labels; later ones are summed by name, as NAME{...} */
};

/* The state of one recording. Set the first three, and leave the rest zero. */
struct plim_gauges {
    const struct plim_strings *wanted; /* fnmatch() patterns, besides the default metrics */
    bool heap_profiled;                /* so heap_bytes and goroutines come from elsewhere */
    bool goroutines_profiled;

    size_t pages;
    size_t labelled;
    double collections; /* by the latest page; NAN if it does not say */
    size_t heaps_skipped;
    size_t stale_pages; /* how many of the latest pages said nothing new of the heap */
    struct plim_backlogs backlogs;
};

/* Adds a point to each series. `at` gives its operations and seconds. */
void plim_gauges_record(struct plim_gauges *gauges, const struct plim_page *page,
                        struct plim_point at, struct plim_recording *recording);

/*
 * Ends the recording: adds notes and blind spots, keeps series that were seen only briefly from
 * deciding it, and releases the state.
 */
void plim_gauges_conclude(struct plim_gauges *gauges, struct plim_recording *recording);

/* 0 if the pattern matches a gauge; otherwise a message on the counter or the name that is near. */
int plim_gauges_check(const struct plim_page *page, const char *pattern, struct plim_error *err);

#endif
