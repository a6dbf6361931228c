/* The processes that descend from one, as /proc shows them. */
#ifndef PLIM_WATCH_FAMILY_H
#define PLIM_WATCH_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct plim_kin {
    pid_t pid;
    pid_t parent;
    uint64_t born; /* in clock ticks; with the pid, it names a process for good */
    char state;    /* of its main thread, as ps shows it */
    char name[16];
};

struct plim_family {
    struct plim_kin *items; /* the caller frees them */
    size_t count;
    size_t capacity;
};

/* False if the process has ended, even if it is not yet reaped. */
bool plim_kin_read(pid_t pid, struct plim_kin *kin);
bool plim_kin_lives(const struct plim_kin *kin);
bool plim_kin_same(const struct plim_kin *a, const struct plim_kin *b);
bool plim_kin_descends(pid_t pid, pid_t ancestor);

/* The living descendants, parents before their children. */
struct plim_family plim_family_of(pid_t ancestor);
bool plim_family_has(const struct plim_family *family, const struct plim_kin *kin);

#endif
