/* The workers of the bundled scenarios: four threads in a threaded one, and otherwise none. */
#ifndef SCENARIOS_CREW_H
#define SCENARIOS_CREW_H

#include <plimsoll/workers.h>

enum {
    CREW_THREADS = 4,
    CREW_BATCH = 64
};

static inline int crew_start(struct plim_run *run, struct plim_workers_options options,
                             bool threaded, struct plim_workers **out)
{
    options.threads = threaded ? CREW_THREADS : 0;
    options.batch = threaded ? CREW_BATCH : 1;
    return plim_workers_create(run, &options, sizeof options, out);
}

#endif
