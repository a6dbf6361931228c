/* The measurements. Each runs in a process of its own, on `count` keys or timers. */
#ifndef PLIM_QUEUES_BENCH_H
#define PLIM_QUEUES_BENCH_H

#include <stdbool.h>
#include <stddef.h>

/* Ends the process unless `ok`. */
void bench_require(bool ok, const char *what);

/* Processor time of all threads, so that waiting for a deadline costs nothing. */
double bench_cpu_ns(void);

/* Nanoseconds for each key. */
double bench_workqueue_shallow(size_t count);
double bench_workqueue_deep(size_t count);
double bench_add_after(size_t count);
double bench_fifo_shallow(size_t count);
double bench_fifo_deep(size_t count);

double bench_bytes_per_timer(size_t count);
double bench_percent_given_back(size_t count);

/* Nanoseconds for each timer, from its allocation until it has fired and is freed. */
double bench_timers_plimsoll(size_t count);
double bench_timers_libuv(size_t count);
double bench_timers_libevent(size_t count);

#endif
