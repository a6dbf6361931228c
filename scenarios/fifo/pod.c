#include "fifo/pod.h"

#include <errno.h>
#include <stdlib.h>

int pod_enqueue(struct plim_fifo *fifo, uint64_t uid)
{
    struct pod *pod = calloc(1, sizeof *pod);
    if (pod == NULL)
        return -ENOMEM;
    pod->uid = uid;
    int rc = plim_fifo_add(fifo, &uid, sizeof uid, pod);
    if (rc < 0)
        free(pod);
    return rc;
}

static void carry_over(void *context, void *old_value, void *new_value)
{
    const struct pod *old_pod = old_value;
    struct pod *new_pod = new_value;
    (void)context;
    new_pod->updates = old_pod->updates + 1;
}

static void release_pod(void *context, void *value)
{
    (void)context;
    free(value);
}

struct plim_fifo_options pod_fifo_options(struct plim_run *run, const char *name)
{
    return (struct plim_fifo_options){
        .name = name,
        .clock = plim_run_clock(run),
        .on_update = carry_over,
        .release = release_pod,
    };
}

int pod_dispatch(struct plim_fifo *fifo, bool wait)
{
    void *pod = NULL;
    int rc = wait ? plim_fifo_pop(fifo, &pod) : plim_fifo_try_pop(fifo, &pod);
    if (rc == 0)
        free(pod);
    return rc;
}

int pod_dispatch_many(struct plim_fifo *fifo, size_t most)
{
    int rc = 0;
    for (size_t i = 0; i < most && rc == 0; i++)
        rc = pod_dispatch(fifo, false);
    return rc == -EAGAIN ? 0 : rc;
}

int pod_fifo_setup(const struct plim_fifo_options *options, void **state)
{
    struct plim_fifo *fifo = NULL;
    int rc = plim_fifo_create(options, sizeof *options, &fifo);
    *state = fifo;
    return rc;
}

int pod_fifo_drain(struct plim_run *run, void *fifo)
{
    (void)run;
    return pod_dispatch_many(fifo, SIZE_MAX);
}

void pod_fifo_teardown(struct plim_run *run, void *fifo)
{
    (void)run;
    plim_fifo_destroy(fifo);
}
