#include "harness/probe_client/preload.h"

#include "harness/inprocess/probe/protocol.h"
#include "harness/util/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : fallback;
}

/*
 * LD_PRELOAD is split at spaces and colons and has no way to quote them. Such a path is given as
 * that of a descriptor, which stays open for as long as plimsoll runs.
 */
static int add_library(struct plim_strings *libraries, const char *path, struct plim_error *err)
{
    const bool awkward = strpbrk(path, " :") != NULL;
    if (strchr(path, '/') != NULL && access(path, R_OK) != 0)
        return plim_error_errno(err, "cannot read '%s'", path);
    const int fd = awkward ? open(path, O_PATH | O_CLOEXEC) : 0;
    if (fd < 0)
        return plim_error_errno(err, "cannot open '%s'", path);
    if (awkward)
        plim_strings_add(libraries, "/proc/%d/fd/%d", (int)getpid(), fd);
    else
        plim_strings_add(libraries, "%s", path);
    return 0;
}

int plim_preload_environment(struct plim_strings *env, struct plim_error *err)
{
    struct plim_strings libraries = {0};
    char *probe = plim_private_path("probe.so");
    int rc = add_library(&libraries, probe, err);
    if (rc < 0)
        plim_error_prefix(err, "the probe is not installed");
    else if ((rc = add_library(&libraries, variable_or("PLIMSOLL_JEMALLOC", "libjemalloc.so.2"),
                               err)) < 0)
        plim_error_prefix(err, "PLIMSOLL_JEMALLOC names no jemalloc");
    if (rc == 0) {
        const char *preload = variable_or("LD_PRELOAD", "");
        const char *options = variable_or("MALLOC_CONF", "");
        plim_strings_add(env, "LD_PRELOAD=%s:%s%s%s", libraries.items[0], libraries.items[1],
                         preload[0] != '\0' ? ":" : "", preload);
        /* The last setting of an option wins. For narenas, see probe/jemalloc/arenas.c. */
        plim_strings_add(env,
                         "MALLOC_CONF=narenas:1,lg_prof_sample:%d,%s%sprof:true,prof_active:true,"
                         "prof_thread_active_init:true,prof_stats:true",
                         PLIM_LG_SAMPLE_PERIOD, options, options[0] != '\0' ? "," : "");
    }
    free(probe);
    plim_strings_fini(&libraries);
    return rc;
}
