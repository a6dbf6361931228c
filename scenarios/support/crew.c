#include "support/crew.h"

#include <errno.h>

enum {
    BATCH_OPS = 64
};

/* A worker that fails goes on, since the others' rest is counted in blocked threads. */
static void *run_worker(void *argument)
{
    struct crew *crew = argument;
    int rc = 0;
    while ((rc = crew->plan.work(crew->plan.context, true)) != -ESHUTDOWN) {
        int none = 0;
        if (rc < 0)
            atomic_compare_exchange_strong(&crew->error, &none, rc);
    }
    return NULL;
}

int crew_start(struct crew *crew, const struct crew_plan *plan)
{
    crew->plan = *plan;
    while (plan->threaded && crew->thread_count < CREW_THREADS) {
        pthread_t *thread = &crew->threads[crew->thread_count];
        int rc = pthread_create(thread, NULL, run_worker, crew);
        if (rc != 0)
            return -rc;
        pthread_setname_np(*thread, "worker");
        crew->thread_count++;
    }
    return 0;
}

static int wait_for_workers(const struct crew *crew)
{
    if (crew->plan.workqueue != NULL)
        return plim_workqueue_wait_idle(crew->plan.workqueue, crew->thread_count);
    if (crew->plan.fifo != NULL)
        return plim_fifo_wait_idle(crew->plan.fifo, crew->thread_count);
    return plim_schedqueue_wait_idle(crew->plan.schedqueue, crew->thread_count);
}

int crew_rest(struct crew *crew)
{
    int rc = 0;
    if (crew->plan.threaded) {
        rc = wait_for_workers(crew);
        return rc < 0 ? rc : atomic_load(&crew->error);
    }
    while (rc == 0)
        rc = crew->plan.work(crew->plan.context, false);
    return rc == -EAGAIN ? 0 : rc;
}

int crew_advance(struct crew *crew, struct plim_run *run, int64_t interval_ns)
{
    crew->batched_ns += interval_ns;
    if (crew->plan.threaded && ++crew->batched_ops < BATCH_OPS)
        return 0;

    int rc = crew_rest(crew);
    plim_run_advance(run, crew->batched_ns);
    crew->batched_ops = 0;
    crew->batched_ns = 0;
    return rc;
}

void crew_stop(struct crew *crew)
{
    if (crew->plan.workqueue != NULL)
        plim_workqueue_shut_down(crew->plan.workqueue);
    if (crew->plan.fifo != NULL)
        plim_fifo_close(crew->plan.fifo);
    if (crew->plan.schedqueue != NULL)
        plim_schedqueue_close(crew->plan.schedqueue);
    while (crew->thread_count > 0)
        pthread_join(crew->threads[--crew->thread_count], NULL);
}
