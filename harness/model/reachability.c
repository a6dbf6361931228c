#include "harness/model/reachability.h"

#include <stdlib.h>

const char *plim_root_name(enum plim_root root)
{
    static const char *const names[] = {
        [PLIM_ROOT_GLOBAL] = "global",   [PLIM_ROOT_THREAD] = "thread-local",
        [PLIM_ROOT_STACK] = "stack",     [PLIM_ROOT_KERNEL] = "kernel",
        [PLIM_ROOT_MAPPING] = "mapping", [PLIM_ROOT_LOST] = "lost",
        [PLIM_ROOT_CYCLE] = "cycle",     [PLIM_ROOT_UNKNOWN] = "unknown",
    };
    return names[root];
}

void plim_path_fini(struct plim_path *path)
{
    PLIM_VEC_EACH(struct plim_step, step, &path->steps) {
        free(step->name);
        free(step->type);
    }
    free(path->steps.items);
    free(path->expression);
    free(path->file);
}

void plim_reachability_fini(struct plim_reachability *reachability)
{
    PLIM_VEC_EACH(struct plim_path, path, &reachability->paths)
        plim_path_fini(path);
    PLIM_VEC_EACH(struct plim_fate, fate, &reachability->fates)
        free(fate->freed_by.items);
    free(reachability->paths.items);
    free(reachability->reaches.items);
    free(reachability->fates.items);
    *reachability = (struct plim_reachability){0};
}
