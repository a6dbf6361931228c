/* Services that serve pprof profiles or Prometheus metrics, as a source. */
#ifndef PLIM_SOURCES_SCRAPE_SCRAPE_H
#define PLIM_SOURCES_SCRAPE_SCRAPE_H

#include "harness/sources/driver.h"
#include "harness/sources/scrape/service.h"

/* Fill in all but `source` and the services, and then call plim_scrape_init(). */
struct plim_scrape {
    struct plim_source source;
    struct plim_scraper scraper;
    struct plim_addresses addresses;
    struct plim_driver driver;
    double round_timeout; /* seconds; 0 for none */

    struct plim_service *services;
    size_t service_count;
};

void plim_scrape_init(struct plim_scrape *scrape);
/* Releases all that it has, whether or not it was initialized. */
void plim_scrape_fini(struct plim_scrape *scrape);

#endif
