/* Calls a scenario's functions. Each of these returns NULL, or a sentence on what failed. */
#ifndef PLIM_INPROCESS_HOST_DRIVER_H
#define PLIM_INPROCESS_HOST_DRIVER_H

#include "harness/inprocess/host/run.h"
#include "harness/inprocess/probe/probe.h"

struct plim_host_driver {
    struct plim_run run;
    void *state;
    struct plim_board *board;
    const struct plim_probe *probe; /* NULL under Valgrind */
    char failure[256];
};

const char *plim_driver_setup(struct plim_host_driver *driver);
const char *plim_driver_run(struct plim_host_driver *driver, uint64_t count, double interval_scale);
const char *plim_driver_idle(struct plim_host_driver *driver, int64_t length_ns);
const char *plim_driver_drain(struct plim_host_driver *driver);
void plim_driver_teardown(struct plim_host_driver *driver);

#endif
