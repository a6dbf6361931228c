/* The processes that descend from one, as /proc shows them. */
#ifndef PLIM_SOURCES_WATCH_PROCESS_H
#define PLIM_SOURCES_WATCH_PROCESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct plim_process {
    pid_t pid;
    pid_t parent;
    uint64_t born; /* in clock ticks; with the pid, it names a process for good */
    char state;    /* of its main thread, as ps shows it */
    char name[16];
};

struct plim_process_tree {
    struct plim_process *items; /* the caller frees them */
    size_t count;
    size_t capacity;
};

/* False if the process has ended, even if it is not yet reaped. */
bool plim_process_read(pid_t pid, struct plim_process *process);
bool plim_process_lives(const struct plim_process *process);
bool plim_process_same(const struct plim_process *a, const struct plim_process *b);
/* Does nothing if it has ended, even if another process has its number by now. */
void plim_process_signal(const struct plim_process *process, int signal_number);
bool plim_process_descends(pid_t pid, pid_t ancestor);

/* The living descendants, parents before their children. */
struct plim_process_tree plim_process_tree_of(pid_t ancestor);
bool plim_process_tree_has(const struct plim_process_tree *tree,
                           const struct plim_process *process);

#endif
