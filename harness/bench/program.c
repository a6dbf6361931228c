/* The workload as a program, for the peers: workload OPS THREADS [leak] */
#include "harness/bench/workload.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const uint32_t threads = (uint32_t)strtoul(argv[2], NULL, 10);
    workload_start(
        (struct workload_options){threads, .blocks = 4096, .stacks = 1, .leak = argc > 3});
    workload_run(strtoull(argv[1], NULL, 10));
    return 0;
}
