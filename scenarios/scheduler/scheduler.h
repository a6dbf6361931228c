/*
 * A scheduler around the scheduling queue: kube-scheduler's event handlers and its scheduling
 * loop. What becomes of a pod is written in the pod, in the place of real nodes and plugins.
 */
#ifndef SCENARIOS_SCHEDULER_SCHEDULER_H
#define SCENARIOS_SCHEDULER_SCHEDULER_H

#include <plimsoll/schedqueue.h>

#include <pthread.h>

enum pod_kind {
    POD_ORDINARY,    /* fits after `rejections` attempts, each of which waits for a new node */
    POD_UNPLACEABLE, /* never fits, and waits until its owner deletes it */
    POD_GATED,       /* has a scheduling gate, until an update removes it */
    POD_FOREIGN,     /* is another scheduler's, so this one hears no more of it */
    POD_LEADER,      /* is what followers wait for */
    POD_FOLLOWER,    /* has an affinity to a leader that is not yet bound */
    POD_DOOMED,      /* is deleted in the middle of its first attempt, which fails */
    POD_NO_PROFILE,  /* names a scheduling profile that does not exist */
};

struct pod {
    uint64_t uid;
    enum pod_kind kind;
    int32_t priority;
    uint64_t rejections;
};

struct scheduler_faults {
    bool no_backoff_flush;
    bool no_delete;
    bool gate_for_skip;
    bool missed_done;
    bool requeue_deleted;
    bool keep_peak_capacity;
};

struct scheduler {
    struct plim_schedqueue *queue;
    struct scheduler_faults faults;

    pthread_mutex_t lock; /* guards `unbound`, and is taken before the queue's own */
    void *unbound;        /* the set of uids of our pods that exist and have no node */
};

/* The scheduler must not move. Call fini on failure too, and once no other thread uses it. */
int scheduler_init(struct scheduler *scheduler, struct plim_clock *clock,
                   struct scheduler_faults faults);
void scheduler_fini(struct scheduler *scheduler);

/* The event handlers. Each copies what it keeps, and returns 0 or a negative errno. */
int scheduler_on_pod_added(struct scheduler *scheduler, const struct pod *pod);
int scheduler_on_pod_updated(struct scheduler *scheduler, const struct pod *pod);
void scheduler_on_pod_deleted(struct scheduler *scheduler, uint64_t uid);
int scheduler_on_node_added(struct scheduler *scheduler);

/* One turn of the scheduling loop: a plim_work_fn whose context is the scheduler. */
int scheduler_schedule_one(void *context, bool wait);

#endif
