#include "scheduler/cluster.h"

#include <errno.h>
#include <stdlib.h>

/* In operations, of which there are 40 a second. */
enum {
    NODE_PERIOD = 40,
    MIX_PERIOD = 400,
    RELIST_DELAY = 25,
    GATE_LIFETIME = 50,
    OWNER_PATIENCE = 14000, /* 350 s: long enough to meet the leftover flush */
    NO_PROFILE_PERIOD = 1000000,
};

int cluster_setup(struct plim_run *run, struct scheduler_faults faults, bool threaded, void **state)
{
    struct cluster *cluster = calloc(1, sizeof *cluster);
    if (cluster == NULL)
        return -ENOMEM;
    int rc = scheduler_init(&cluster->scheduler, plim_run_clock(run), faults);
    struct plim_workers_options plan = {
        .schedqueue = cluster->scheduler.queue,
        .work = scheduler_schedule_one,
        .context = &cluster->scheduler,
    };
    if (rc == 0)
        rc = crew_start(run, plan, threaded, &cluster->workers);
    if (rc < 0)
        cluster_teardown(run, cluster);
    else
        *state = cluster;
    return rc;
}

/* One of each special kind in every period, so the later events of a pod follow from its uid. */
static enum pod_kind kind_of_uid(uint64_t uid)
{
    static const enum pod_kind mix[MIX_PERIOD] = {
        [10] = POD_UNPLACEABLE, [25] = POD_GATED,  [40] = POD_FOREIGN,
        [55] = POD_FOLLOWER,    [70] = POD_LEADER, [85] = POD_DOOMED,
    };
    return uid % NO_PROFILE_PERIOD == 1000 ? POD_NO_PROFILE : mix[uid % MIX_PERIOD];
}

static struct pod new_pod(struct plim_run *run, uint64_t uid)
{
    struct pod pod = {.uid = uid, .kind = kind_of_uid(uid)};
    pod.priority = (int32_t)plim_run_random(run, 4);
    if (plim_run_chance(run, 0.005))
        pod.rejections = 1 + plim_run_random(run, 2);
    return pod;
}

int cluster_deliver_events(struct cluster *cluster, struct plim_run *run, uint64_t op)
{
    struct scheduler *scheduler = &cluster->scheduler;
    struct pod pod = new_pod(run, op);
    int rc = scheduler_on_pod_added(scheduler, &pod);

    if (rc == 0 && op % NODE_PERIOD == 0)
        rc = scheduler_on_node_added(scheduler);
    if (rc == 0 && op >= RELIST_DELAY && kind_of_uid(op - RELIST_DELAY) == POD_GATED) {
        struct pod listed_again = {.uid = op - RELIST_DELAY, .kind = POD_GATED};
        rc = scheduler_on_pod_added(scheduler, &listed_again);
    }
    if (rc == 0 && op >= GATE_LIFETIME && kind_of_uid(op - GATE_LIFETIME) == POD_GATED) {
        struct pod ungated = {.uid = op - GATE_LIFETIME, .kind = POD_ORDINARY};
        rc = scheduler_on_pod_updated(scheduler, &ungated);
    }
    if (op >= OWNER_PATIENCE && kind_of_uid(op - OWNER_PATIENCE) == POD_UNPLACEABLE)
        scheduler_on_pod_deleted(scheduler, op - OWNER_PATIENCE);
    return rc;
}

int cluster_rest(struct plim_run *run, void *state)
{
    struct cluster *cluster = state;
    (void)run;
    return plim_workers_rest(cluster->workers);
}

void cluster_teardown(struct plim_run *run, void *state)
{
    struct cluster *cluster = state;
    (void)run;
    plim_workers_destroy(cluster->workers);
    scheduler_fini(&cluster->scheduler);
    free(cluster);
}
