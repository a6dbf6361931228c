/* The workload as a scenario. Steps are saved up and run by all the threads before each sample. */
#include "harness/bench/workload.h"

#include <plimsoll/plimsoll.h>

static uint64_t batch;
static uint64_t saved_up;

static int setup(struct plim_run *run, void **state)
{
    (void)state;
    batch = (uint64_t)plim_run_param(run, "batch");
    workload_start((struct workload_options){
        .threads = (uint32_t)plim_run_param(run, "threads"),
        .blocks = (uint32_t)plim_run_param(run, "blocks"),
        .stacks = (uint32_t)plim_run_param(run, "stacks"),
        .leak = plim_run_fault(run, "leak"),
    });
    return 0;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    (void)run, (void)state, (void)op;
    saved_up += batch;
    return 0;
}

static int settle(struct plim_run *run, void *state)
{
    (void)run, (void)state;
    workload_run(saved_up);
    saved_up = 0;
    return 0;
}

static const struct plim_param params[] = {
    {"threads", 1, 1, 16, "that share the operations"},
    {"blocks", 4096, 1, 1e8, "live on each thread"},
    {"stacks", 1, 1, 1e6, "distinct stacks that allocate"},
    {"batch", 1, 1, 1e6, "operations of the workload in each step"},
    {0},
};
static const struct plim_fault faults[] = {{"leak", "keep 48 bytes in each tenth operation"}, {0}};

PLIM_SCENARIO("bench/churn", .setup = setup, .step = step, .settle = settle, .params = params,
              .faults = faults);
