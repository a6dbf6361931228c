/* The values of the FIFO scenarios: pods that wait to be dispatched, keyed by uid. */
#ifndef SCENARIOS_FIFO_POD_H
#define SCENARIOS_FIFO_POD_H

#include <plimsoll/fifo.h>
#include <plimsoll/plimsoll.h>

struct pod {
    uint64_t uid;
    uint64_t updates; /* carried over from the pod that it replaces */
    char spec[48];
};

/* Adds a new copy of the pod, in place of any that is there. Returns 0 or -ENOMEM. */
int pod_enqueue(struct plim_fifo *fifo, uint64_t uid);

/* Options for a FIFO that owns its pods. */
struct plim_fifo_options pod_fifo_options(struct plim_run *run, const char *name);

/* Sends the oldest pod on its way. Returns as plim_fifo_pop does or, without `wait`, try_pop. */
int pod_dispatch(struct plim_fifo *fifo, bool wait);

/* Dispatches the pods that are there, `most` at most. Returns 0 or a negative errno. */
int pod_dispatch_many(struct plim_fifo *fifo, size_t most);

/* For a scenario whose whole state is one such FIFO. */
int pod_fifo_setup(const struct plim_fifo_options *options, void **state);
int pod_fifo_drain(struct plim_run *run, void *fifo);
void pod_fifo_teardown(struct plim_run *run, void *fifo);

#endif
