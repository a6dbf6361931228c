/*
 * systemd's sd-event. A time source is entered when it is made and stays, pending or idle, until it
 * is freed. A loop has one thread, so the library is asked right after each call.
 */
#include "harness/inprocess/probe/timers.h"
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <errno.h>
#include <math.h>
#include <time.h>

struct sd_event;

/*
 * How a source begins. This is private, so it is checked for each new source. It is needed because
 * no call says that a reference was the last, or that a floating source went with its loop.
 */
struct sd_source {
    int wakeup;
    unsigned references;
    struct sd_event *loop; /* cleared before the source is freed */
};

enum {
    SD_EVENT_OFF = 0,
    SD_EVENT_ON = 1,
};

typedef int (*sd_handler)(struct sd_source *source, uint64_t time_us, void *data);

int sd_event_source_get_enabled(struct sd_source *source, int *enabled);
int sd_event_source_get_time(struct sd_source *source, uint64_t *time_us);
int sd_event_source_get_time_clock(struct sd_source *source, clockid_t *clock);
int sd_event_source_set_floating(struct sd_source *source, int floating);
struct sd_event *sd_event_source_get_event(struct sd_source *source);

static enum plim_timer_state look(const struct plim_timer_entry *entry)
{
    struct sd_source source;
    const bool lives = plim_pending_peek(entry, &source, sizeof source) && source.references > 0 &&
                       source.loop == entry->loop;
    return lives ? PLIM_TIMER_PENDING : PLIM_TIMER_ENDED;
}

static double due_of(struct sd_source *source)
{
    int enabled = SD_EVENT_OFF;
    uint64_t time_us = UINT64_MAX; /* which is never */
    clockid_t clock = CLOCK_MONOTONIC;
    PLIM_CALL(0, sd_event_source_get_enabled, source, &enabled);
    PLIM_CALL(0, sd_event_source_get_time, source, &time_us);
    PLIM_CALL(0, sd_event_source_get_time_clock, source, &clock);
    if (enabled == SD_EVENT_OFF || time_us == UINT64_MAX)
        return 0;
    if (enabled == SD_EVENT_ON)
        return INFINITY;
    /* The alarm clocks can be read only on a machine that has a real-time clock. */
    if (clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM)
        clock = clock == CLOCK_REALTIME_ALARM ? CLOCK_REALTIME : CLOCK_BOOTTIME;
    struct timespec now;
    clock_gettime(clock, &now);
    return plim_pending_after((double)time_us / 1e6 - (double)now.tv_sec -
                              (double)now.tv_nsec / 1e9);
}

static void enter(struct sd_source *source)
{
    if (source->references != 1 ||
        source->loop != PLIM_CALL(NULL, sd_event_source_get_event, source)) {
        plim_timers_declare();
        plim_timers_doubt(PLIM_TIMERS_UNREADABLE);
        return;
    }
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(source),
        .site = plim_pending_here(),
        .due = due_of(source),
        .lasting = true,
        .look = look,
        .loop = source->loop,
    });
}

static int changed(int rc, struct sd_source *source)
{
    struct plim_timer_entry entry;
    if (rc >= 0 && plim_pending_find(PLIM_TIMER_AT(source), &entry) && entry.look == look) {
        entry.due = due_of(source);
        plim_pending_put(&entry);
    }
    return rc;
}

#define CHANGES(name, type)                                              \
    PLIM_EXPORT int name(struct sd_source *source, type value);          \
    int name(struct sd_source *source, type value)                       \
    {                                                                    \
        return changed(PLIM_CALL(-ENOSYS, name, source, value), source); \
    }

CHANGES(sd_event_source_set_enabled, int)
CHANGES(sd_event_source_set_time, uint64_t)
CHANGES(sd_event_source_set_time_relative, uint64_t)

static void release(const struct sd_source *source, bool disables)
{
    struct plim_timer_entry entry;
    if (!plim_pending_remove(PLIM_TIMER_AT(source), &entry) || source->references == 1)
        return;
    entry.due = disables ? 0 : entry.due;
    plim_pending_put(&entry);
}

#define RELEASES(name, disables)                                  \
    PLIM_EXPORT struct sd_source *name(struct sd_source *source); \
    struct sd_source *name(struct sd_source *source)              \
    {                                                             \
        release(source, disables);                                \
        return PLIM_CALL(NULL, name, source);                     \
    }

RELEASES(sd_event_source_unref, false)
RELEASES(sd_event_source_disable_unref, true)

typedef int sd_add(struct sd_event *loop, struct sd_source **out, clockid_t clock, uint64_t time_us,
                   uint64_t accuracy_us, sd_handler handler, void *data);

/* To learn the address of a floating source, it is made with a reference and then set afloat. */
static int add(sd_add *make, struct sd_event *loop, struct sd_source **out, clockid_t clock,
               uint64_t time_us, uint64_t accuracy_us, sd_handler handler, void *data)
{
    if (make == NULL)
        return -ENOSYS;
    if (!plim_pending_is_open() || PLIM_REAL(sd_event_source_set_floating) == NULL)
        return make(loop, out, clock, time_us, accuracy_us, handler, data);
    struct sd_source *source = NULL;
    const int rc = make(loop, &source, clock, time_us, accuracy_us, handler, data);
    if (rc < 0)
        return rc;
    enter(source);
    if (out != NULL) {
        *out = source;
    } else {
        PLIM_CALL(0, sd_event_source_set_floating, source, true);
        PLIM_CALL(NULL, sd_event_source_unref, source);
    }
    return rc;
}

#define ADDS(name)                                                                             \
    PLIM_EXPORT sd_add name;                                                                   \
    int name(struct sd_event *loop, struct sd_source **out, clockid_t clock, uint64_t time_us, \
             uint64_t accuracy_us, sd_handler handler, void *data)                             \
    {                                                                                          \
        return add(PLIM_REAL(name), loop, out, clock, time_us, accuracy_us, handler, data);    \
    }

ADDS(sd_event_add_time)
ADDS(sd_event_add_time_relative)
