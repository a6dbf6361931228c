#include "scheduler/scheduler.h"

#include "support/uid.h"

#include <errno.h>
#include <stdlib.h>

enum plugin {
    PLUGIN_NONE = 0,
    PLUGIN_RESOURCES = 1 << 0,
    PLUGIN_TAINTS = 1 << 1,
    PLUGIN_AFFINITY = 1 << 2,
    PLUGIN_GATES = 1 << 3,
    PLUGIN_OWNERSHIP = 1 << 4,
};

static enum pod_kind kind_of(const struct plim_pod *queued)
{
    const struct pod *pod = queued->object;
    return pod->kind;
}

static enum plim_pre_enqueue_answer check_gates(void *context, const struct plim_pod *queued)
{
    (void)context;
    return kind_of(queued) == POD_GATED ? PLIM_PRE_ENQUEUE_GATE : PLIM_PRE_ENQUEUE_PASS;
}

static enum plim_pre_enqueue_answer check_ownership(void *context, const struct plim_pod *queued)
{
    const struct scheduler *scheduler = context;
    if (kind_of(queued) != POD_FOREIGN)
        return PLIM_PRE_ENQUEUE_PASS;
    return scheduler->faults.gate_for_skip ? PLIM_PRE_ENQUEUE_GATE : PLIM_PRE_ENQUEUE_SKIP;
}

static bool has_affinity(void *context, const struct plim_pod *queued, const void *bound)
{
    const struct pod *bound_pod = bound;
    (void)context;
    return kind_of(queued) == POD_FOLLOWER && bound_pod->kind == POD_LEADER;
}

static void release_pod(void *context, void *pod)
{
    (void)context;
    free(pod);
}

int scheduler_init(struct scheduler *scheduler, struct plim_clock *clock,
                   struct scheduler_faults faults)
{
    static const struct plim_event_registration registrations[] = {
        {"Node", PLIM_ACTION_ADD, PLUGIN_RESOURCES},
        {"Node", PLIM_ACTION_UPDATE, PLUGIN_TAINTS},
        {"Pod", PLIM_ACTION_ADD, PLUGIN_AFFINITY},
    };
    static const struct plim_pre_enqueue_plugin pre_enqueue[] = {
        {.plugin = PLUGIN_GATES, .check = check_gates, .ignores_events = true},
        {.plugin = PLUGIN_OWNERSHIP, .check = check_ownership},
    };
    *scheduler = (struct scheduler){.faults = faults};
    pthread_mutex_init(&scheduler->lock, NULL);

    struct plim_schedqueue_options options = {
        .name = "pods",
        .clock = clock,
        .backoff_flush_period_ns = faults.no_backoff_flush ? -1 : 0,
        .registrations = registrations,
        .registration_count = sizeof registrations / sizeof *registrations,
        .pre_enqueue = pre_enqueue,
        .pre_enqueue_count = sizeof pre_enqueue / sizeof *pre_enqueue,
        .log_in_flight_events = true,
        .keep_peak_capacity = faults.keep_peak_capacity,
        .has_affinity = has_affinity,
        .release = release_pod,
        .context = scheduler,
    };
    return plim_schedqueue_create(&options, sizeof options, &scheduler->queue);
}

void scheduler_fini(struct scheduler *scheduler)
{
    plim_schedqueue_destroy(scheduler->queue);
    tdestroy(scheduler->unbound, uid_keep_key);
    pthread_mutex_destroy(&scheduler->lock);
}

int scheduler_on_pod_added(struct scheduler *scheduler, const struct pod *pod)
{
    struct pod *copy = malloc(sizeof *copy);
    if (copy == NULL)
        return -ENOMEM;
    *copy = *pod;

    int rc = -ENOMEM;
    pthread_mutex_lock(&scheduler->lock);
    if (pod->kind == POD_FOREIGN ||
        tsearch(uid_as_key(pod->uid), &scheduler->unbound, uid_compare_keys) != NULL)
        rc = plim_schedqueue_add(scheduler->queue, &pod->uid, sizeof pod->uid, pod->priority, copy);
    pthread_mutex_unlock(&scheduler->lock);
    if (rc < 0)
        free(copy);
    return rc;
}

int scheduler_on_pod_updated(struct scheduler *scheduler, const struct pod *pod)
{
    struct pod *copy = malloc(sizeof *copy);
    if (copy == NULL)
        return -ENOMEM;
    *copy = *pod;

    int rc = plim_schedqueue_update(scheduler->queue, &pod->uid, sizeof pod->uid, pod->priority,
                                    copy, true);
    if (rc < 0)
        free(copy);
    return rc;
}

void scheduler_on_pod_deleted(struct scheduler *scheduler, uint64_t uid)
{
    if (scheduler->faults.no_delete)
        return;
    pthread_mutex_lock(&scheduler->lock);
    tdelete(uid_as_key(uid), &scheduler->unbound, uid_compare_keys);
    plim_schedqueue_delete(scheduler->queue, &uid, sizeof uid);
    pthread_mutex_unlock(&scheduler->lock);
}

int scheduler_on_node_added(struct scheduler *scheduler)
{
    return plim_schedqueue_move(scheduler->queue, "Node", PLIM_ACTION_ADD);
}

/* The plugin that rejects this attempt, if any does. */
static enum plugin find_node(struct scheduler *scheduler, const struct plim_pod *queued)
{
    const struct pod *pod = queued->object;
    switch (pod->kind) {
    case POD_DOOMED:
        scheduler_on_pod_deleted(scheduler, pod->uid);
        return PLUGIN_TAINTS;
    case POD_UNPLACEABLE:
        return PLUGIN_TAINTS;
    case POD_FOLLOWER:
        return queued->attempts == 1 ? PLUGIN_AFFINITY : PLUGIN_NONE;
    default:
        return queued->attempts <= pod->rejections ? PLUGIN_RESOURCES : PLUGIN_NONE;
    }
}

/*
 * A delete does not touch a pod in flight. So the pod goes back only if it still exists, and the
 * check and the insertion are one step (koordinator#3185).
 */
static int handle_failure(struct scheduler *scheduler, const struct plim_pod *queued,
                          enum plugin rejected_by)
{
    const struct pod *pod = queued->object;
    int rc = 0;
    pthread_mutex_lock(&scheduler->lock);
    if (scheduler->faults.requeue_deleted ||
        tfind(uid_as_key(pod->uid), &scheduler->unbound, uid_compare_keys) != NULL)
        rc =
            plim_schedqueue_add_unschedulable(scheduler->queue, queued, rejected_by, queued->cycle);
    else
        plim_schedqueue_done(scheduler->queue, queued);
    pthread_mutex_unlock(&scheduler->lock);
    return rc == -EEXIST ? 0 : rc;
}

static void stop_tracking(struct scheduler *scheduler, const struct plim_pod *queued)
{
    const struct pod *pod = queued->object;
    pthread_mutex_lock(&scheduler->lock);
    tdelete(uid_as_key(pod->uid), &scheduler->unbound, uid_compare_keys);
    pthread_mutex_unlock(&scheduler->lock);
}

static int bind_pod(struct scheduler *scheduler, const struct plim_pod *queued)
{
    int rc = 0;
    stop_tracking(scheduler, queued);
    if (kind_of(queued) == POD_LEADER)
        rc = plim_schedqueue_assigned_pod_added(scheduler->queue, queued->object);
    plim_schedqueue_done(scheduler->queue, queued);
    return rc;
}

int scheduler_schedule_one(void *context, bool wait)
{
    struct scheduler *scheduler = context;
    const struct plim_pod *queued = NULL;
    int rc = wait ? plim_schedqueue_pop(scheduler->queue, &queued)
                  : plim_schedqueue_try_pop(scheduler->queue, &queued);
    if (rc < 0)
        return rc;

    if (kind_of(queued) == POD_NO_PROFILE) {
        stop_tracking(scheduler, queued);
        if (!scheduler->faults.missed_done)
            plim_schedqueue_done(scheduler->queue, queued);
        return 0;
    }
    enum plugin rejected_by = find_node(scheduler, queued);
    if (rejected_by != PLUGIN_NONE)
        return handle_failure(scheduler, queued, rejected_by);
    return bind_pod(scheduler, queued);
}
