/* Timer descriptors and POSIX timers. Any thread may ask the kernel whether they are armed. */
#include "harness/inprocess/probe/descriptors.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>
#include <sys/timerfd.h>
#include <time.h>

static bool is_armed(const struct itimerspec *setting)
{
    return setting->it_value.tv_sec != 0 || setting->it_value.tv_nsec != 0;
}

static bool descriptor_is_armed(uintptr_t fd)
{
    struct itimerspec left;
    return timerfd_gettime((int)fd, &left) == 0 && is_armed(&left);
}

static bool timer_is_armed(uintptr_t timer)
{
    struct itimerspec left;
    return timer_gettime((timer_t)timer, &left) == 0 && is_armed(&left);
}

/* Both kinds of call may come from a signal handler. The setting is read before it is replaced. */
static int noted(int rc, bool arms, struct plim_timer_key key, bool (*is_pending)(uintptr_t key))
{
    if (rc == 0 && arms)
        plim_pending_put(&(struct plim_timer_entry){
            .key = key, .site = plim_pending_here(), .due = INFINITY, .is_pending = is_pending});
    else if (rc == 0)
        plim_pending_remove(key, NULL);
    return rc;
}

PLIM_EXPORT int timerfd_create(clockid_t clock, int flags)
{
    return plim_descriptors_opened(PLIM_NEXT(timerfd_create)(clock, flags));
}

PLIM_EXPORT int timerfd_settime(int fd, int flags, const struct itimerspec *setting,
                                struct itimerspec *before)
{
    const bool arms = setting != NULL && is_armed(setting);
    return noted(PLIM_NEXT(timerfd_settime)(fd, flags, setting, before), arms,
                 (struct plim_timer_key){PLIM_TIMER_BY_FD, (uintptr_t)fd}, descriptor_is_armed);
}

PLIM_EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *restrict setting,
                              struct itimerspec *restrict before)
{
    const bool arms = setting != NULL && is_armed(setting);
    return noted(PLIM_NEXT(timer_settime)(timer, flags, setting, before), arms,
                 (struct plim_timer_key){PLIM_TIMER_BY_ID, (uintptr_t)timer}, timer_is_armed);
}

/* A timer that runs a thread is a block of glibc's, which must not be asked about once freed. */
PLIM_EXPORT int timer_delete(timer_t timer)
{
    plim_pending_remove((struct plim_timer_key){PLIM_TIMER_BY_ID, (uintptr_t)timer}, NULL);
    return PLIM_NEXT(timer_delete)(timer);
}
