/* How far each workqueue's retries have run ahead of its adds, by client-go's two counters. */
#ifndef PLIM_SOURCES_SCRAPE_BACKLOGS_H
#define PLIM_SOURCES_SCRAPE_BACKLOGS_H

#include "harness/model/recording.h"
#include "harness/sources/scrape/prometheus.h"

/* All zeroes has seen no queue. */
struct plim_backlogs {
    struct plim_intern queues; /* their labels; each one's number is its position in `lowest` */
    PLIM_VEC(double) lowest;   /* of its retries less its adds, so far */
};

/* Adds a point to the series PLIM_RETRY_SURPLUS of each queue. */
void plim_backlogs_record(struct plim_backlogs *backlogs, const struct plim_page *page,
                          struct plim_point at, struct plim_recording *recording);
void plim_backlogs_fini(struct plim_backlogs *backlogs);

#endif
