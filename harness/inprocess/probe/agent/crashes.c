/* Only its parent learns how a process ended, so a parent tells plimsoll of a child that crashed.
 */
#include "harness/inprocess/probe/agent/line.h"
#include "harness/inprocess/probe/own.h"

#include <signal.h>
#include <sys/wait.h>

static bool is_crash(int signal_number)
{
    return signal_number == SIGSEGV || signal_number == SIGBUS || signal_number == SIGILL ||
           signal_number == SIGFPE || signal_number == SIGABRT;
}

/* These are often first called in a signal handler, where they could not be looked up. */
static __typeof__(&wait4) real_wait4(void)
{
    return PLIM_NEXT(wait4);
}

__attribute__((constructor)) static void look_up_early(void)
{
    real_wait4();
}

static pid_t reap(pid_t wanted, int *status, int options, struct rusage *usage)
{
    int found = 0;
    const pid_t child = real_wait4()(wanted, &found, options, usage);
    if (child > 0 && status != NULL)
        *status = found;
    if (child > 0 && WIFSIGNALED(found) && is_crash(WTERMSIG(found)))
        plim_line_report_crash(child, found);
    return child;
}

PLIM_EXPORT pid_t wait4(pid_t wanted, int *status, int options, struct rusage *usage)
{
    return reap(wanted, status, options, usage);
}

PLIM_EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    return reap(-1, status, options, usage);
}

PLIM_EXPORT pid_t waitpid(pid_t wanted, int *status, int options)
{
    return reap(wanted, status, options, NULL);
}

PLIM_EXPORT pid_t wait(int *status)
{
    return reap(-1, status, 0, NULL);
}
