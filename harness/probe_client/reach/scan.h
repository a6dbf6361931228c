/* Copies ranges of a process's memory, and keeps the words that may point into its heap. */
#ifndef PLIM_PROBE_CLIENT_REACH_SCAN_H
#define PLIM_PROBE_CLIENT_REACH_SCAN_H

#include "harness/graph/graph.h"

#include <sys/types.h>

struct plim_scan_range {
    uint64_t start;
    uint64_t end;
};

/* By rising address, and none longer than a buffer. All zeroes is empty; free `items`. */
struct plim_scan_ranges {
    struct plim_scan_range *items;
    size_t count;
    size_t capacity;
};

void plim_scan_ranges_add(struct plim_scan_ranges *ranges, uint64_t start, uint64_t end);

/* Returns 0 or a negative errno. */
int plim_scan_process(pid_t pid, const struct plim_scan_ranges *ranges, struct plim_graph *graph);

/* As process_vm_readv(), for one range. */
ssize_t plim_scan_copy(pid_t pid, uint64_t address, void *into, size_t size);

#endif
