/*
 * The endpoints of one service, recorded together. A restart would turn a leak into a harmless
 * sawtooth, so each life of the process is judged alone, and the most telling one is the result.
 */
#ifndef PLIM_SOURCES_SCRAPE_SERVICE_H
#define PLIM_SOURCES_SCRAPE_SERVICE_H

#include "harness/config/config.h"
#include "harness/sources/scrape/gauges.h"
#include "harness/sources/scrape/restart.h"

/* What the services of one command share. */
struct plim_scraper {
    struct plim_http http;
    const struct plim_config *config;
    struct plim_strings patterns;      /* of --metric */
    struct plim_error *pattern_misses; /* why each has matched nothing; "" once it has */
    const char *reproduce;
    double memory_limit; /* bytes, or NAN */
    size_t lives;        /* begun so far, by all services */
};

struct plim_life {
    struct plim_result result;
    size_t position; /* among all lives */
    size_t samples;
    struct plim_point origin; /* the operations and seconds at which it began */
};

/* It must not be moved once it has been sampled. */
struct plim_service {
    struct plim_scraper *scraper;
    const char *name;
    PLIM_VEC(struct plim_endpoint) endpoints;
    bool given_up; /* nothing can be learned of it; the recording's ending says why */

    struct plim_life life;
    struct plim_symbols *symbols;
    struct plim_gauges gauges;
    struct plim_witness witness;

    size_t restarts;
    double last_restart;   /* seconds into the scrape */
    struct plim_life best; /* of the earlier lives, if there were restarts */
};

/* Takes the addresses that belong to the service `name`. All arguments are borrowed. */
void plim_service_init(struct plim_service *service, struct plim_scraper *scraper,
                       const struct plim_addresses *addresses, const char *name);
void plim_service_fini(struct plim_service *service);

/* Waits until the service accepts connections or plim_now() reaches `deadline`, and samples it. */
void plim_service_greet(struct plim_service *service, struct plim_point at, double deadline);

/* Asks each endpoint once, and records the answers at the operations and seconds of `at`. */
void plim_service_sample(struct plim_service *service, struct plim_point at);

/* Judges it and moves the outcome into `result`. `cause` is NULL if the ending is complete. */
void plim_service_conclude(struct plim_service *service, enum plim_ending ending, const char *cause,
                           struct plim_result *result);

#endif
