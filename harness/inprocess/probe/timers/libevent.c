/*
 * libevent's timeouts. Each is entered before the real call, since the loop's thread may run and
 * free the event before that returns.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

/* From <event2/event.h> and <event2/event_struct.h>, which are part of its ABI. */
enum {
    EV_PERSIST = 0x10,
    EV_OTHER_CAUSES = 0x02 | 0x04 | 0x08 | 0x80, /* read, write, signal, closed */
    EVLIST_TIMEOUT = 0x01,
    EVLIST_ACTIVE = 0x08,
    VERSION_2_1 = 0x02010000,
    MICROSECONDS_MASK = 0xfffff, /* a "common timeout" keeps its queue's number above these */
};

struct event;
struct event_base;
typedef void (*event_callback)(int fd, short what, void *argument);
typedef void (*event_finalizer)(struct event *event, void *argument);

/* How struct event begins since version 2.1. */
struct event_head {
    void *links[2];
    short flags;
};

PLIM_EXPORT int event_add(struct event *event, const struct timeval *timeout);
PLIM_EXPORT void event_active(struct event *event, int what, short calls);
PLIM_EXPORT void event_free(struct event *event);
PLIM_EXPORT int event_base_once(struct event_base *base, int fd, short what,
                                event_callback callback, void *argument,
                                const struct timeval *timeout);
PLIM_EXPORT int event_callback_finalize_many_(struct event_base *base, int count,
                                              struct event **events, event_finalizer last);
PLIM_EXPORT void event_base_free(struct event_base *base);
PLIM_EXPORT void event_base_free_nofinalize(struct event_base *base);
short event_get_events(const struct event *event);
struct event_base *event_get_base(const struct event *event);
uint32_t event_get_version_number(void);

/*
 * Input can end a timeout early, with no call to show it, so the event's flags are read. The kernel
 * does the reading, as the memory may be gone by now; it takes no lock and changes nothing.
 */
static bool still_waits(uintptr_t event)
{
    struct event_head head;
    const struct iovec to = {&head, sizeof head};
    const struct iovec from = {(void *)event, sizeof head};
    return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == sizeof head &&
           (head.flags & (EVLIST_TIMEOUT | EVLIST_ACTIVE)) != 0;
}

static void arm(const struct event *event, const struct timeval *timeout)
{
    const int what = PLIM_CALL(0, event_get_events, event);
    const bool may_end_early = (what & EV_OTHER_CAUSES) != 0;
    const uint32_t version = PLIM_CALL(0, event_get_version_number, );
    if (version < VERSION_2_1)
        return;
    const double seconds =
        (double)timeout->tv_sec + (double)(timeout->tv_usec & MICROSECONDS_MASK) / 1e6;
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(event),
        .site = plim_pending_here(),
        .due = (what & EV_PERSIST) != 0 && seconds > 0 ? INFINITY : plim_pending_after(seconds),
        .is_pending = may_end_early ? still_waits : NULL,
        .loop = PLIM_CALL(NULL, event_get_base, event),
    });
}

int event_add(struct event *event, const struct timeval *timeout)
{
    if (timeout != NULL && plim_pending_is_open())
        arm(event, timeout);
    const int rc = PLIM_CALL(-1, event_add, event, timeout);
    if (rc != 0 && timeout != NULL)
        plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    return rc;
}

void event_active(struct event *event, int what, short calls)
{
    if ((PLIM_CALL(0, event_get_events, event) & EV_PERSIST) == 0)
        plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    PLIM_CALL((void)0, event_active, event, what, calls);
}

void event_free(struct event *event)
{
    plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    PLIM_CALL((void)0, event_free, event);
}

#define CANCELS(name, parameters, ...)                   \
    PLIM_EXPORT int name parameters;                     \
    int name parameters                                  \
    {                                                    \
        plim_pending_remove(PLIM_TIMER_AT(event), NULL); \
        return PLIM_CALL(-1, name, __VA_ARGS__);         \
    }

/* clang-format off */
CANCELS(event_del, (struct event *event), event)
CANCELS(event_del_block, (struct event *event), event)
CANCELS(event_del_noblock, (struct event *event), event)
CANCELS(event_remove_timer, (struct event *event), event)
CANCELS(event_finalize, (unsigned flags, struct event *event, event_finalizer last),
        flags, event, last)
CANCELS(event_free_finalize, (unsigned flags, struct event *event, event_finalizer last),
        flags, event, last)

/* The event of event_base_once() is out of everyone's reach, so here the callback can be ours. */
static void fire_once(int fd, short what, void *serial)
/* clang-format on */
{
    struct plim_timer_entry entry;
    if (plim_pending_remove((struct plim_timer_key){PLIM_TIMER_BY_SERIAL, (uintptr_t)serial},
                            &entry))
        ((event_callback)entry.callback)(fd, what, entry.argument);
}

int event_base_once(struct event_base *base, int fd, short what, event_callback callback,
                    void *argument, const struct timeval *timeout)
{
    static atomic_uintptr_t last_serial;
    const struct plim_timer_entry entry = {
        .key = {PLIM_TIMER_BY_SERIAL, ++last_serial},
        .site = timeout != NULL ? plim_pending_here() : 0,
        .due = INFINITY,
        .loop = base,
        .callback = (plim_function)callback,
        .argument = argument,
    };
    if (timeout != NULL && plim_pending_put(&entry)) {
        callback = fire_once;
        argument = (void *)entry.key.value;
    }
    const int rc = PLIM_CALL(-1, event_base_once, base, fd, what, callback, argument, timeout);
    if (rc != 0)
        plim_pending_remove(entry.key, NULL);
    return rc;
}

/* How the library ends the events of a bufferevent. An event begins with its callback record. */
int event_callback_finalize_many_(struct event_base *base, int count, struct event **events,
                                  event_finalizer last)
{
    for (int i = 0; i < count; i++)
        plim_pending_remove(PLIM_TIMER_AT(events[i]), NULL);
    return PLIM_CALL(-1, event_callback_finalize_many_, base, count, events, last);
}

void event_base_free(struct event_base *base)
{
    plim_pending_remove_loop(base);
    PLIM_CALL((void)0, event_base_free, base);
}

void event_base_free_nofinalize(struct event_base *base)
{
    plim_pending_remove_loop(base);
    PLIM_CALL((void)0, event_base_free_nofinalize, base);
}
