#include "harness/sources/scenario/watchdog.h"

#include "harness/probe_client/procfs.h"
#include "harness/sources/scenario/locks.h"
#include "harness/util/memory.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define STALL_SECONDS 2.0
#define LOOK_SECONDS 0.25

/* The file lists the system call's number and then its arguments; a futex's fourth is its timeout.
 */
static bool sleeps_for_ever(pid_t pid, uint32_t thread)
{
    char text[256];
    if (!plim_procfs_read(pid, text, sizeof text, "task/%u/syscall", thread))
        return false;
    uint64_t fields[5];
    char *at = text;
    for (size_t i = 0; i < PLIM_LEN(fields); i++)
        fields[i] = strtoull(at, &at, 0);
    const int operation = (int)fields[2] & FUTEX_CMD_MASK;
    return fields[0] == SYS_futex && fields[4] == 0 &&
           (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET ||
            operation == FUTEX_LOCK_PI);
}

/* A child process may be the one that will wake it. */
static bool has_children(pid_t pid, uint32_t thread)
{
    char text[16];
    return plim_procfs_read(pid, text, sizeof text, "task/%u/children", thread) && text[0] != '\0';
}

static uint64_t times_woken(pid_t pid, uint32_t thread)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    plim_procfs_read(pid, text, sizeof text, "task/%u/status", thread);
    const char *field = strstr(text, label);
    return field != NULL ? strtoull(field + strlen(label), NULL, 10) : 0;
}

/* Not 0 if all are asleep, and the same number for as long as none wakes. */
static uint64_t all_asleep(pid_t pid)
{
    struct plim_thread_ids threads = plim_procfs_thread_ids(pid);
    uint64_t sum = 0;
    PLIM_VEC_EACH(const uint32_t, thread, &threads) {
        if (!sleeps_for_ever(pid, *thread) || has_children(pid, *thread)) {
            sum = 0;
            break;
        }
        sum += *thread + times_woken(pid, *thread);
    }
    free(threads.items);
    return sum;
}

bool plim_watchdog_barks(struct plim_watchdog *watchdog, pid_t pid, const struct plim_board *board,
                         double now)
{
    const uint64_t progress = board->ops + board->calls + 1;
    if (progress != watchdog->progress)
        *watchdog = (struct plim_watchdog){.progress = progress, .looked_at = now};
    if (now - watchdog->looked_at < LOOK_SECONDS)
        return false;
    watchdog->looked_at = now;

    const uint64_t deadlock = plim_locks_deadlock(board);
    const uint64_t stuck_as = deadlock != 0 ? deadlock : all_asleep(pid);
    if (stuck_as != watchdog->stuck_as) {
        watchdog->stuck_as = stuck_as;
        watchdog->stuck_since = now;
    }
    return stuck_as != 0 && now - watchdog->stuck_since >= STALL_SECONDS;
}
