#include "harness/watch/family.h"

#include "harness/link/procfs.h"
#include "harness/util/memory.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    FIELD_PARENT = 4,
    FIELD_THREADS = 20,
    FIELD_START_TIME = 22
};

bool plim_kin_read(pid_t pid, struct plim_kin *kin)
{
    char text[1024];
    plim_procfs_read(pid, text, sizeof text, "stat");
    const char *name = strchr(text, '(');
    char *at = strrchr(text, ')'); /* the name may hold anything, but nothing after it does */
    if (name == NULL || at == NULL || at < name || strlen(at) < 4)
        return false;
    *kin = (struct plim_kin){.pid = pid, .state = at[2]};
    snprintf(kin->name, sizeof kin->name, "%.*s", (int)(at - name - 1), name + 1);
    uint64_t fields[FIELD_START_TIME + 1];
    at += 3;
    for (size_t i = FIELD_PARENT; i <= FIELD_START_TIME; i++)
        fields[i] = strtoull(at, &at, 10);
    kin->parent = (pid_t)fields[FIELD_PARENT];
    kin->born = fields[FIELD_START_TIME];
    return (kin->state != 'Z' && kin->state != 'X') || fields[FIELD_THREADS] > 1;
}

bool plim_kin_same(const struct plim_kin *a, const struct plim_kin *b)
{
    return a->pid == b->pid && a->born == b->born;
}

bool plim_kin_lives(const struct plim_kin *kin)
{
    struct plim_kin now;
    return plim_kin_read(kin->pid, &now) && plim_kin_same(kin, &now);
}

bool plim_kin_descends(pid_t pid, pid_t ancestor)
{
    /* A parent may end during the walk, which leaves its child with another. */
    for (unsigned tries = 0; tries < 4; tries++) {
        struct plim_kin kin = {.parent = pid};
        while (kin.parent > 1 && plim_kin_read(kin.parent, &kin)) {
            if (kin.parent == ancestor)
                return true;
        }
    }
    return false;
}

static void add_children(struct plim_family *family, const struct plim_family *all, pid_t parent)
{
    PLIM_VEC_EACH(const struct plim_kin, kin, all) {
        if (kin->parent == parent && family->count < all->count)
            *PLIM_VEC_PUSH(family) = *kin;
    }
}

/* Not every kernel has /proc/PID/task/TID/children, so all processes are read. */
struct plim_family plim_family_of(pid_t ancestor)
{
    struct plim_family all = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry = NULL; folder != NULL && (entry = readdir(folder)) != NULL;) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct plim_kin kin;
        if (pid > 0 && plim_kin_read(pid, &kin))
            *PLIM_VEC_PUSH(&all) = kin;
    }
    if (folder != NULL)
        closedir(folder);
    struct plim_family family = {0};
    add_children(&family, &all, ancestor);
    for (size_t i = 0; i < family.count; i++)
        add_children(&family, &all, family.items[i].pid);
    free(all.items);
    return family;
}

bool plim_family_has(const struct plim_family *family, const struct plim_kin *kin)
{
    PLIM_VEC_EACH(const struct plim_kin, member, family) {
        if (plim_kin_same(member, kin))
            return true;
    }
    return false;
}
