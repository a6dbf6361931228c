/*
 * libevent's timeouts. Each is entered before the real call, since the loop's thread may run and
 * free the event before that returns.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>
#include <sys/time.h>

/* From <event2/event.h> and <event2/event_struct.h>, which are part of its ABI. */
enum {
    EV_SIGNAL = 0x08,
    EV_PERSIST = 0x10,
    EV_OTHER_CAUSES = 0x02 | 0x04 | EV_SIGNAL | 0x80, /* read, write, signal, closed */
    EVLIST_TIMEOUT = 0x01,
    EVLIST_ACTIVE = 0x08,
    EVLIST_FINALIZING = 0x40,
    EVLIST_INIT = 0x80,
    MICROSECONDS_MASK = 0xfffff, /* a "common timeout" keeps its queue's number above these */
};

/* It came with version 2.1, as did this layout. libev has an event_add() too, but not this. */
#define WITNESS "event_base_get_num_events"

struct event_base;
typedef void (*event_callback)(int fd, short what, void *argument);

/* How it begins in 2.1 and 2.2, which differ in the rest. */
struct event {
    void *active_links[2];
    short flags;
    event_callback callback;
    void *argument;
    void *timeout_links[2];
    int fd_and_more[2];
    struct event_base *base;
    void *io_links[2];
    struct timeval interval; /* of one that persists; a signal's event has other things here */
};

/* How it begins in <event2/bufferevent_struct.h>. */
struct bufferevent {
    struct event_base *base;
    const void *operations;
    unsigned char events[]; /* the one for reading, and the one for writing */
};

typedef void (*event_finalizer)(struct event *event, void *argument);

int event_add(struct event *event, const struct timeval *timeout);
void event_active(struct event *event, int what, short calls);
void event_free(struct event *event);
int event_base_once(struct event_base *base, int fd, short what, event_callback callback,
                    void *argument, const struct timeval *timeout);
int event_callback_finalize_many_(struct event_base *base, int count, struct event **events,
                                  event_finalizer last);
void event_base_free(struct event_base *base);
void event_base_free_nofinalize(struct event_base *base);
int bufferevent_set_timeouts(struct bufferevent *buffer, const struct timeval *read,
                             const struct timeval *write);
short event_get_events(const struct event *event);
size_t event_get_struct_event_size(void);

static int causes_of(const struct event *event)
{
    return PLIM_CALL(0, event_get_events, event);
}

/* Input can end or start a timeout with no call to show it, so the event's flags are read. */
static enum plim_timer_state look(const struct plim_timer_entry *entry)
{
    struct event event;
    if (!plim_pending_peek(entry, &event, sizeof event) || event.base != entry->loop ||
        (event.flags & (EVLIST_INIT | EVLIST_FINALIZING)) != EVLIST_INIT)
        return PLIM_TIMER_ENDED;
    if ((event.flags & (EVLIST_TIMEOUT | EVLIST_ACTIVE)) != 0)
        return PLIM_TIMER_PENDING;
    return entry->lasting ? PLIM_TIMER_IDLE : PLIM_TIMER_ENDED;
}

static double seconds_of(const struct timeval *time)
{
    return (double)time->tv_sec + (double)(time->tv_usec & MICROSECONDS_MASK) / 1e6;
}

static void enter(const struct event *event, uint32_t site, bool repeats, double seconds)
{
    const bool has_input = (causes_of(event) & EV_OTHER_CAUSES) != 0;
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(event),
        .site = site,
        .due = repeats ? INFINITY : plim_pending_after(seconds),
        .lasting = repeats && has_input,
        .look = has_input ? look : NULL,
        .loop = event->base,
    });
}

/* An event that persists keeps its interval when deleted, and is timed again once it has run. */
static void enter_if_timed(const struct event *event)
{
    if ((causes_of(event) & (EV_PERSIST | EV_SIGNAL)) == EV_PERSIST &&
        seconds_of(&event->interval) > 0)
        enter(event, plim_pending_site(PLIM_TIMER_AT(event)), true, 0);
}

static int our_event_add(struct event *event, const struct timeval *timeout)
{
    if (timeout != NULL) {
        const double seconds = seconds_of(timeout);
        const bool persists = (causes_of(event) & (EV_PERSIST | EV_SIGNAL)) == EV_PERSIST;
        enter(event, plim_pending_here(), persists && seconds > 0, seconds);
    } else if ((causes_of(event) & EV_OTHER_CAUSES) != 0) {
        enter_if_timed(event);
    }
    const int rc = PLIM_CALL(-1, event_add, event, timeout);
    if (rc != 0)
        plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    return rc;
}
PLIM_STAND_IN(event_add, WITNESS)

static void our_event_active(struct event *event, int what, short calls)
{
    if ((causes_of(event) & EV_PERSIST) == 0)
        plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    enter_if_timed(event);
    PLIM_CALL((void)0, event_active, event, what, calls);
}
PLIM_STAND_IN(event_active, WITNESS)

static void our_event_free(struct event *event)
{
    plim_pending_remove(PLIM_TIMER_AT(event), NULL);
    PLIM_CALL((void)0, event_free, event);
}
PLIM_STAND_IN(event_free, WITNESS)

/* A library linked with -Bsymbolic-functions adds these two events without coming here. */
static int our_bufferevent_set_timeouts(struct bufferevent *buffer, const struct timeval *read,
                                        const struct timeval *write)
{
    const size_t event_size = PLIM_CALL(0, event_get_struct_event_size, );
    const struct timeval *const timeouts[] = {read, write};
    for (size_t i = 0; i < 2; i++) {
        if (timeouts[i] != NULL)
            plim_pending_put(&(struct plim_timer_entry){
                .key = PLIM_TIMER_AT(buffer->events + i * event_size),
                .site = plim_pending_here(),
                .due = INFINITY,
                .lasting = true,
                .look = look,
                .loop = buffer->base,
            });
    }
    return PLIM_CALL(-1, bufferevent_set_timeouts, buffer, read, write);
}
PLIM_STAND_IN(bufferevent_set_timeouts, WITNESS)

#define CANCELS(name, parameters, ...)                   \
    int name parameters;                                 \
    static int our_##name parameters                     \
    {                                                    \
        plim_pending_remove(PLIM_TIMER_AT(event), NULL); \
        return PLIM_CALL(-1, name, __VA_ARGS__);         \
    }                                                    \
    PLIM_STAND_IN(name, WITNESS)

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

static int our_event_base_once(struct event_base *base, int fd, short what, event_callback callback,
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
PLIM_STAND_IN(event_base_once, WITNESS)

/* How the library ends the events of a bufferevent. An event begins with its callback record. */
static int our_event_callback_finalize_many_(struct event_base *base, int count,
                                             struct event **events, event_finalizer last)
{
    for (int i = 0; i < count; i++)
        plim_pending_remove(PLIM_TIMER_AT(events[i]), NULL);
    return PLIM_CALL(-1, event_callback_finalize_many_, base, count, events, last);
}
PLIM_STAND_IN(event_callback_finalize_many_, WITNESS)

static void our_event_base_free(struct event_base *base)
{
    plim_pending_remove_loop(base);
    PLIM_CALL((void)0, event_base_free, base);
}
PLIM_STAND_IN(event_base_free, WITNESS)

static void our_event_base_free_nofinalize(struct event_base *base)
{
    plim_pending_remove_loop(base);
    PLIM_CALL((void)0, event_base_free_nofinalize, base);
}
PLIM_STAND_IN(event_base_free_nofinalize, WITNESS)
