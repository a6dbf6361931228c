/* What the two retry queues of Volcano's scheduler cache share: the limiter, keys and mistakes. */
#ifndef SCENARIOS_WORKQUEUE_VOLCANO_H
#define SCENARIOS_WORKQUEUE_VOLCANO_H

#include "support/crew.h"

#include <plimsoll/plimsoll.h>
#include <plimsoll/workqueue.h>

#include <pthread.h>
#include <sys/queue.h>

/* The objects with a uid below this never recover, and keep being reported. */
enum {
    VOLCANO_STUCK = 8
};

/* A private copy of a task or a job: 1,024 bytes, as a small pod is. */
struct volcano_clone {
    uint64_t uid;
    LIST_ENTRY(volcano_clone) link;
    char spec[1000];
};

/* The queue compares keys byte by byte, so two clones of one object are two keys. */
union volcano_key {
    uint64_t uid;
    struct volcano_clone *clone; /* with the fault pointer-keys */
};

/* The first member of a scenario's state, so that either's address is the other's. */
struct volcano {
    struct plim_run *run;
    struct plim_workqueue *queue;
    struct plim_workers *workers;
    int64_t interval_ns;
    double failure_share;
    struct {
        bool ratelimit_first_add;
        bool no_forget;
        bool no_done;
        bool pointer_keys;
    } faults;
    uint64_t stuck_reports;

    pthread_mutex_t lock; /* guards the clones, the scenario's cache and the run's random numbers */
    LIST_HEAD(, volcano_clone) clones;
};

extern const struct plim_fault volcano_faults[];

/*
 * Fills in a zeroed struct from the parameters and faults, and sets `work` going on the queue with
 * `volcano` as its context. Call fini on failure too.
 */
int volcano_init(struct volcano *volcano, struct plim_run *run, const char *queue_name,
                 plim_work_fn *work, bool threaded);
void volcano_fini(struct volcano *volcano);

/* The uid of the object that an operation is about: a new one, or now and then a stuck one. */
uint64_t volcano_next_uid(struct volcano *volcano, uint64_t op);

/* Returns 0 or -ENOMEM. */
int volcano_make_key(struct volcano *volcano, uint64_t uid, union volcano_key *key);
uint64_t volcano_uid_of(const struct volcano *volcano, union volcano_key key);

/* Ends the work on a key: Forget if it succeeded, and Done. */
void volcano_finish(struct volcano *volcano, union volcano_key key, bool succeeded);

/* A scenario's `settle` and its `drain`. */
int volcano_rest(struct plim_run *run, void *state);

#endif
