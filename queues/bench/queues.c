/* The workqueue and the FIFO, with default options and distinct keys of 20 bytes. */
#include "queues/bench/bench.h"

#include <malloc.h>
#include <plimsoll/clock.h>
#include <plimsoll/fifo.h>
#include <plimsoll/workqueue.h>
#include <stdio.h>
#include <stdlib.h>

#define KEY_BYTES 20
#define HOUR_NS INT64_C(3600000000000)

struct key {
    char bytes[KEY_BYTES + 1];
};

/* The process ends with the measurement, but the keys stay reachable until then. */
static struct key *keys;

static void make_keys(size_t count)
{
    keys = calloc(count, sizeof *keys);
    bench_require(keys != NULL, "calloc");
    for (size_t i = 0; i < count; i++)
        snprintf(keys[i].bytes, sizeof keys[i].bytes, "default/p-%010u", (unsigned)i);
}

/* A real clock has a thread, and only with two threads does libc really take its locks. */
static struct plim_clock *create_real_clock(void)
{
    struct plim_clock *clock = NULL;
    bench_require(plim_clock_create_real(&clock) == 0, "creating a clock");
    return clock;
}

static struct plim_workqueue *create_workqueue(struct plim_clock *clock)
{
    struct plim_workqueue_options options = {.clock = clock};
    struct plim_workqueue *queue = NULL;
    bench_require(plim_workqueue_create(&options, sizeof options, &queue) == 0, "create");
    return queue;
}

static void work_off(struct plim_workqueue *queue, size_t count)
{
    for (size_t i = 0, len = 0; i < count; i++) {
        const char *key = NULL;
        bench_require(plim_workqueue_get(queue, &key, &len) == 0, "get");
        bench_require(plim_workqueue_done(queue, key, len) == 0, "done");
    }
}

static double time_workqueue(size_t count, size_t depth)
{
    make_keys(count);
    struct plim_workqueue *queue = create_workqueue(create_real_clock());
    double start_ns = bench_cpu_ns();
    for (size_t first = 0; first < count; first += depth) {
        for (size_t i = first; i < first + depth; i++)
            bench_require(plim_workqueue_add(queue, keys[i].bytes, KEY_BYTES) == 0, "add");
        work_off(queue, depth);
    }
    return (bench_cpu_ns() - start_ns) / (double)count;
}

double bench_workqueue_shallow(size_t count)
{
    return time_workqueue(count, 1);
}

double bench_workqueue_deep(size_t count)
{
    return time_workqueue(count, count);
}

/* Delays of one to two hours, in no order. */
static void fill_waiting(struct plim_workqueue *queue, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t delay_ns = HOUR_NS + (int64_t)(i * UINT64_C(0x9e3779b97f4a7c15) % HOUR_NS);
        bench_require(plim_workqueue_add_after(queue, keys[i].bytes, KEY_BYTES, delay_ns) == 0,
                      "add after");
    }
}

double bench_add_after(size_t count)
{
    make_keys(count);
    struct plim_workqueue *queue = create_workqueue(create_real_clock());
    double start_ns = bench_cpu_ns();
    fill_waiting(queue, count);
    return (bench_cpu_ns() - start_ns) / (double)count;
}

static double time_fifo(size_t count, size_t depth)
{
    make_keys(count);
    struct plim_fifo_options options = {.clock = create_real_clock()};
    struct plim_fifo *fifo = NULL;
    bench_require(plim_fifo_create(&options, sizeof options, &fifo) == 0, "create");
    double start_ns = bench_cpu_ns();
    for (size_t first = 0; first < count; first += depth) {
        void *value = NULL;
        for (size_t i = first; i < first + depth; i++)
            bench_require(plim_fifo_add(fifo, keys[i].bytes, KEY_BYTES, &keys[i]) == 0, "add");
        for (size_t i = first; i < first + depth; i++)
            bench_require(plim_fifo_pop(fifo, &value) == 0 && value == &keys[i], "pop");
    }
    return (bench_cpu_ns() - start_ns) / (double)count;
}

double bench_fifo_shallow(size_t count)
{
    return time_fifo(count, 1);
}

double bench_fifo_deep(size_t count)
{
    return time_fifo(count, count);
}

/* glibc's own count, with its headers and rounding. */
static double heap_bytes(void)
{
    struct mallinfo2 info = mallinfo2();
    return (double)(info.uordblks + info.hblkhd);
}

struct burst {
    double peak_bytes;
    double drained_bytes;
};

static struct burst measure_burst(size_t count)
{
    struct plim_clock *clock = NULL;
    make_keys(count);
    bench_require(plim_clock_create_virtual(&clock) == 0, "creating a clock");
    struct plim_workqueue *queue = create_workqueue(clock);

    double before = heap_bytes();
    fill_waiting(queue, count);
    struct burst burst = {.peak_bytes = heap_bytes() - before};
    bench_require(burst.peak_bytes > 0, "reading the size of glibc's heap");
    bench_require(plim_clock_advance(clock, 2 * HOUR_NS) == 0, "advance");
    work_off(queue, count);
    burst.drained_bytes = heap_bytes() - before;
    return burst;
}

double bench_bytes_per_timer(size_t count)
{
    return measure_burst(count).peak_bytes / (double)count - KEY_BYTES;
}

double bench_percent_given_back(size_t count)
{
    struct burst burst = measure_burst(count);
    return 100 * (1 - burst.drained_bytes / burst.peak_bytes);
}
