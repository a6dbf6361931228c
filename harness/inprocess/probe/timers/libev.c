/* libev's timers and periodics. A loop has one thread, so a watcher is read right after each call.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>
#include <time.h>

/* From <ev.h>, which is part of its ABI. */
struct ev_watcher {
    int active; /* its place in the loop's heap, or 0 */
    int pending;
    int priority;
    void *data;
    plim_function callback;
    double at;
};

struct ev_timer {
    struct ev_watcher watcher;
    double repeat;
};

struct ev_periodic {
    struct ev_watcher watcher;
    double offset;
    double interval;
    plim_function reschedule;
};

enum {
    EV_MAXPRI = 2
};

struct ev_loop;
void ev_timer_start(struct ev_loop *loop, struct ev_timer *timer);
void ev_timer_again(struct ev_loop *loop, struct ev_timer *timer);
void ev_timer_stop(struct ev_loop *loop, struct ev_timer *timer);
double ev_timer_remaining(struct ev_loop *loop, struct ev_timer *timer);
void ev_periodic_start(struct ev_loop *loop, struct ev_periodic *periodic);
void ev_periodic_again(struct ev_loop *loop, struct ev_periodic *periodic);
void ev_periodic_stop(struct ev_loop *loop, struct ev_periodic *periodic);
void ev_loop_destroy(struct ev_loop *loop);

/* The program may clear `repeat` in place, and the loop then stops the watcher with no call. */
static enum plim_timer_state look(const struct plim_timer_entry *entry)
{
    struct ev_watcher watcher;
    const bool active = plim_pending_peek(entry, &watcher, sizeof watcher) && watcher.active > 0 &&
                        watcher.priority >= -EV_MAXPRI && watcher.priority <= EV_MAXPRI;
    return active ? PLIM_TIMER_PENDING : PLIM_TIMER_ENDED;
}

static uint32_t site_for(const struct ev_watcher *watcher)
{
    return watcher->active != 0 ? plim_pending_site(PLIM_TIMER_AT(watcher)) : plim_pending_here();
}

static void note(const struct ev_loop *loop, const struct ev_watcher *watcher, uint32_t site,
                 double seconds)
{
    if (watcher->active == 0) {
        plim_pending_remove(PLIM_TIMER_AT(watcher), NULL);
        return;
    }
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(watcher),
        .site = site,
        .due = plim_pending_after(seconds),
        .look = isinf(seconds) ? look : NULL,
        .loop = loop,
    });
}

static double timer_seconds(struct ev_loop *loop, struct ev_timer *timer)
{
    return timer->repeat > 0 ? INFINITY : PLIM_CALL(0, ev_timer_remaining, loop, timer);
}

static double periodic_seconds(const struct ev_loop *loop, const struct ev_periodic *periodic)
{
    (void)loop;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return periodic->interval > 0 || periodic->reschedule != NULL
               ? INFINITY
               : periodic->watcher.at - (double)now.tv_sec - (double)now.tv_nsec / 1e9;
}

/* A copy that was built for a single loop has other parameters, and lacks this function. */
#define WITNESS "ev_loop_new"

#define STARTS(kind, name)                                                \
    static void our_##name(struct ev_loop *loop, struct ev_##kind *timer) \
    {                                                                     \
        const uint32_t site = site_for(&timer->watcher);                  \
        PLIM_CALL((void)0, name, loop, timer);                            \
        note(loop, &timer->watcher, site, kind##_seconds(loop, timer));   \
    }                                                                     \
    PLIM_STAND_IN(name, WITNESS)

#define STOPS(kind, name)                                                 \
    static void our_##name(struct ev_loop *loop, struct ev_##kind *timer) \
    {                                                                     \
        plim_pending_remove(PLIM_TIMER_AT(timer), NULL);                  \
        PLIM_CALL((void)0, name, loop, timer);                            \
    }                                                                     \
    PLIM_STAND_IN(name, WITNESS)

STARTS(timer, ev_timer_start)
STARTS(timer, ev_timer_again)
STOPS(timer, ev_timer_stop)
STARTS(periodic, ev_periodic_start)
STARTS(periodic, ev_periodic_again)
STOPS(periodic, ev_periodic_stop)

static void our_ev_loop_destroy(struct ev_loop *loop)
{
    plim_pending_remove_loop(loop);
    PLIM_CALL((void)0, ev_loop_destroy, loop);
}
PLIM_STAND_IN(ev_loop_destroy, WITNESS)
