/* Calls that a single-threaded program may make, and that the probe's thread would spoil. */
#include "harness/inprocess/probe/agent/thread.h"
#include "harness/inprocess/probe/own.h"

#include <grp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

/*
 * glibc repeats a change of user on every thread, and aborts if the answers differ. They do once a
 * thread has kept its capabilities, which the others have not.
 */
static bool keeps_capabilities(void)
{
    return prctl(PR_GET_KEEPCAPS) == 1;
}

#define ALONE_IF(condition, name, parameters, arguments)              \
    PLIM_EXPORT int name parameters                                   \
    {                                                                 \
        const bool paused = (condition) && plim_agent_thread_pause(); \
        const int rc = PLIM_NEXT(name) arguments;                     \
        plim_agent_thread_resume(paused);                             \
        return rc;                                                    \
    }

#define CHANGES_USER(name, parameters, arguments) \
    ALONE_IF(keeps_capabilities(), name, parameters, arguments)

/* clang-format off */
ALONE_IF((flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0,
         unshare, (int flags), (flags))
ALONE_IF(kind != CLONE_NEWNET, setns, (int fd, int kind), (fd, kind))
CHANGES_USER(setuid, (uid_t user), (user))
CHANGES_USER(setgid, (gid_t group), (group))
CHANGES_USER(setreuid, (uid_t real, uid_t effective), (real, effective))
CHANGES_USER(setregid, (gid_t real, gid_t effective), (real, effective))
CHANGES_USER(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved))
CHANGES_USER(setresgid, (gid_t real, gid_t effective, gid_t saved), (real, effective, saved))
CHANGES_USER(setgroups, (size_t count, const gid_t *groups), (count, groups))
CHANGES_USER(initgroups, (const char *user, gid_t group), (user, group))
/* clang-format on */
