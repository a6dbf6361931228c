/* libplimsoll: the functions of <plimsoll/workers.h>. */
#include <plimsoll/workers.h>

#include "queues/src/base.h"

#include <plimsoll/fifo.h>
#include <plimsoll/plimsoll.h>
#include <plimsoll/schedqueue.h>
#include <plimsoll/workqueue.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 1024
};

struct plim_workers {
    struct plim_run *run;
    struct plim_workers_options options;
    atomic_int failure; /* the first that a thread met */
    size_t batched_steps;
    int64_t batched_ns;
    size_t thread_count;
    pthread_t threads[];
};

static bool found_no_work(int rc)
{
    return rc == -EAGAIN || rc == -ETIMEDOUT;
}

/* A worker that fails goes on, since the others' rest is counted in blocked threads. */
static void *run_worker(void *argument)
{
    struct plim_workers *workers = argument;
    for (int rc; (rc = workers->options.work(workers->options.context, true)) != -ESHUTDOWN;) {
        int none = 0;
        if (rc < 0 && !found_no_work(rc))
            atomic_compare_exchange_strong(&workers->failure, &none, rc);
    }
    return NULL;
}

static bool is_valid(const struct plim_workers_options *options)
{
    const int queues =
        (options->workqueue != NULL) + (options->fifo != NULL) + (options->schedqueue != NULL);
    return options->work != NULL && options->threads <= MOST_THREADS &&
           (options->threads == 0 || queues == 1);
}

int plim_workers_create(struct plim_run *run, const struct plim_workers_options *options,
                        size_t options_size, struct plim_workers **out)
{
    struct plim_workers_options given;
    int rc = plim_options_copy(&given, sizeof given, options, options_size);
    if (rc < 0)
        return rc;
    if (run == NULL || !is_valid(&given))
        return -EINVAL;
    struct plim_workers *workers = calloc(1, sizeof *workers + given.threads * sizeof(pthread_t));
    if (workers == NULL)
        return -ENOMEM;

    workers->run = run;
    workers->options = given;
    for (; workers->thread_count < given.threads; workers->thread_count++) {
        pthread_t *thread = &workers->threads[workers->thread_count];
        rc = -pthread_create(thread, NULL, run_worker, workers);
        if (rc != 0) {
            plim_workers_destroy(workers);
            return rc;
        }
        pthread_setname_np(*thread, "worker");
    }
    *out = workers;
    return 0;
}

static int wait_for_threads(const struct plim_workers_options *options)
{
    if (options->workqueue != NULL)
        return plim_workqueue_wait_idle(options->workqueue, options->threads);
    if (options->fifo != NULL)
        return plim_fifo_wait_idle(options->fifo, options->threads);
    return plim_schedqueue_wait_idle(options->schedqueue, options->threads);
}

int plim_workers_rest(struct plim_workers *workers)
{
    int rc = 0;
    if (workers->thread_count > 0) {
        rc = wait_for_threads(&workers->options);
        return rc < 0 ? rc : atomic_load(&workers->failure);
    }
    while (rc == 0)
        rc = workers->options.work(workers->options.context, false);
    return found_no_work(rc) ? 0 : rc;
}

int plim_workers_advance(struct plim_workers *workers, int64_t interval_ns)
{
    if (interval_ns < 0)
        return -EINVAL;
    workers->batched_ns = plim_saturating_add(workers->batched_ns, interval_ns);
    if (++workers->batched_steps < workers->options.batch)
        return 0;

    const int rc = plim_workers_rest(workers);
    plim_run_advance(workers->run, workers->batched_ns);
    workers->batched_steps = 0;
    workers->batched_ns = 0;
    return rc;
}

static void close_queue(const struct plim_workers_options *options)
{
    if (options->workqueue != NULL)
        plim_workqueue_shut_down(options->workqueue);
    else if (options->fifo != NULL)
        plim_fifo_close(options->fifo);
    else
        plim_schedqueue_close(options->schedqueue);
}

void plim_workers_destroy(struct plim_workers *workers)
{
    if (workers == NULL)
        return;
    if (workers->options.threads > 0)
        close_queue(&workers->options);
    while (workers->thread_count > 0)
        pthread_join(workers->threads[--workers->thread_count], NULL);
    free(workers);
}
