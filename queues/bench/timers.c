/*
 * The same work for three libraries, in real time: allocate and arm every timer, then let each
 * fire and free itself. The delays are long enough for all to be pending at once.
 */
#include "queues/bench/bench.h"

#include <event2/event.h>
#include <plimsoll/clock.h>
#include <semaphore.h>
#include <stdlib.h>
#include <uv.h>

static size_t unfired;
static sem_t all_fired;

/* Whole milliseconds, which is all that libuv can tell apart: 1 s and up to 0.2 s more, at 1e6. */
static int64_t delay_ms(size_t index, size_t count)
{
    uint64_t scrambled = index * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return (int64_t)(count / 1000 + scrambled % (count / 5000 + 1));
}

static double start(size_t count)
{
    unfired = count;
    return bench_cpu_ns();
}

static double finish(double start_ns, size_t count)
{
    bench_require(unfired == 0, "firing every timer");
    return (bench_cpu_ns() - start_ns) / (double)count;
}

static void on_plimsoll_timer(struct plim_timer *timer, void *context)
{
    (void)context;
    plim_timer_destroy(timer);
    if (--unfired == 0)
        sem_post(&all_fired);
}

double bench_timers_plimsoll(size_t count)
{
    struct plim_clock *clock = NULL;
    bench_require(sem_init(&all_fired, 0, 0) == 0 && plim_clock_create_real(&clock) == 0, "setup");
    double start_ns = start(count);
    for (size_t i = 0; i < count; i++) {
        struct plim_timer *timer = NULL;
        bench_require(plim_timer_create(clock, on_plimsoll_timer, NULL, &timer) == 0, "create");
        plim_timer_arm(timer, delay_ms(i, count) * 1000000);
    }
    sem_wait(&all_fired);
    return finish(start_ns, count);
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

static void on_libuv_timer(uv_timer_t *timer)
{
    uv_close((uv_handle_t *)timer, free_handle);
    unfired--;
}

double bench_timers_libuv(size_t count)
{
    uv_loop_t *loop = uv_default_loop();
    double start_ns = start(count);
    for (size_t i = 0; i < count; i++) {
        uv_timer_t *timer = malloc(sizeof *timer);
        bench_require(timer != NULL, "malloc");
        uv_timer_init(loop, timer);
        uv_timer_start(timer, on_libuv_timer, (uint64_t)delay_ms(i, count), 0);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    return finish(start_ns, count);
}

static void on_libevent_timer(evutil_socket_t fd, short what, void *event)
{
    (void)fd;
    (void)what;
    event_free(event);
    unfired--;
}

double bench_timers_libevent(size_t count)
{
    struct event_base *base = event_base_new();
    bench_require(base != NULL, "event_base_new");
    double start_ns = start(count);
    for (size_t i = 0; i < count; i++) {
        struct event *event = evtimer_new(base, on_libevent_timer, event_self_cbarg());
        struct timeval delay = {delay_ms(i, count) / 1000, delay_ms(i, count) % 1000 * 1000};
        bench_require(event != NULL && evtimer_add(event, &delay) == 0, "evtimer_add");
    }
    event_base_dispatch(base);
    return finish(start_ns, count);
}
