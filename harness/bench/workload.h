/* The work that the benchmarks measure, the same as a program and as a scenario. */
#ifndef PLIM_BENCH_WORKLOAD_H
#define PLIM_BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stdint.h>

struct workload_options {
    uint32_t threads; /* up to 16 */
    uint32_t blocks;  /* live on each thread */
    uint32_t stacks;  /* distinct ones that allocate */
    bool leak;        /* keep 48 bytes in each tenth operation */
};

/* Fills the caches. There is one workload in a process. */
void workload_start(struct workload_options wanted);

/* Shares out the operations and waits for them. Each is a free and a malloc, and little else. */
void workload_run(uint64_t ops);

#endif
