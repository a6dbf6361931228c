/*
 * Who does a queue's work: the scenario's own steps, or real worker threads.
 *
 * Threads must be at rest whenever the virtual clock moves or a sample is taken. Otherwise the
 * clock outruns a worker that happens to be off the processor, and invents a backlog.
 */
#ifndef SCENARIOS_CREW_H
#define SCENARIOS_CREW_H

#include <plimsoll/fifo.h>
#include <plimsoll/plimsoll.h>
#include <plimsoll/schedqueue.h>
#include <plimsoll/workqueue.h>

#include <pthread.h>
#include <stdatomic.h>

enum {
    CREW_THREADS = 4
};

/*
 * Takes one item, blocking for it if `wait` is set, and handles it. Returns 0, -EAGAIN (nothing is
 * ready), -ESHUTDOWN, or another negative errno, which ends the run.
 */
typedef int crew_work_fn(void *context, bool wait);

struct crew_plan {
    struct plim_workqueue *workqueue; /* set one of these three */
    struct plim_fifo *fifo;
    struct plim_schedqueue *schedqueue;
    crew_work_fn *work;
    void *context;
    bool threaded;
};

/* Its functions are for the scenario's thread. */
struct crew {
    struct crew_plan plan;
    pthread_t threads[CREW_THREADS];
    size_t thread_count;
    atomic_int error; /* the first that a thread met */
    unsigned batched_ops;
    int64_t batched_ns;
};

/* Starts a zeroed crew, which must not move. Stop it on failure too. */
int crew_start(struct crew *crew, const struct crew_plan *plan);

/* Returns once all the work that is ready has been done: the body of `settle` and `drain`. */
int crew_rest(struct crew *crew);

/*
 * Ends a step: rests, then lets time pass. With threads it does so once for a batch of steps, so
 * that they and the workers really overlap.
 */
int crew_advance(struct crew *crew, struct plim_run *run, int64_t interval_ns);

/* Shuts the queue down and joins the threads. Harmless if the crew was never started. */
void crew_stop(struct crew *crew);

#endif
