/* The life of a cluster, as its scheduler hears of it. One operation is one new pod. */
#ifndef SCENARIOS_SCHEDULER_CLUSTER_H
#define SCENARIOS_SCHEDULER_CLUSTER_H

#include "scheduler/scheduler.h"
#include "support/crew.h"
#include "support/units.h"

#include <plimsoll/plimsoll.h>

#define POD_INTERVAL_NS (25 * MILLISECOND_NS)

/* A scenario's state. */
struct cluster {
    struct scheduler scheduler;
    struct plim_workers *workers;
};

/* The rest of a `setup`, once the faults are known. */
int cluster_setup(struct plim_run *run, struct scheduler_faults faults, bool threaded,
                  void **state);

/*
 * Delivers the new pod, and the other events that fall on this operation, counting from the
 * scheduler's start. Returns 0 or a negative errno.
 */
int cluster_deliver_events(struct cluster *cluster, struct plim_run *run, uint64_t op);

/* A scenario's `settle` and `drain`, and its `teardown`. */
int cluster_rest(struct plim_run *run, void *state);
void cluster_teardown(struct plim_run *run, void *state);

#endif
