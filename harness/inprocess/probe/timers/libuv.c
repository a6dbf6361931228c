/*
 * libuv's timers. A loop has one thread, so the library is asked right after each call. Depending
 * on how it was linked, its calls to itself come here too, and must not take over the arming line.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <errno.h>
#include <math.h>
#include <stddef.h>

/* A callback that ends in uv_timer_stop() looks like the loop, so the wait must have an end. */
enum {
    RESTART_SECONDS = 10
};

struct uv_handle;
typedef void (*uv_callback)(struct uv_handle *handle);

PLIM_EXPORT int uv_timer_start(struct uv_handle *timer, uv_callback callback, uint64_t timeout_ms,
                               uint64_t repeat_ms);
PLIM_EXPORT int uv_timer_stop(struct uv_handle *timer);
PLIM_EXPORT int uv_timer_again(struct uv_handle *timer);
PLIM_EXPORT void uv_timer_set_repeat(struct uv_handle *timer, uint64_t repeat_ms);
PLIM_EXPORT void uv_close(struct uv_handle *handle, uv_callback closed);
int uv_is_active(const struct uv_handle *handle);
uint64_t uv_timer_get_repeat(const struct uv_handle *timer);
uint64_t uv_timer_get_due_in(const struct uv_handle *timer);

static PLIM_THREAD_LOCAL bool inside;

static void arm(const struct uv_handle *timer, uint32_t site, uint64_t timeout_ms, bool repeats)
{
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(timer),
        .site = site,
        .due = repeats ? INFINITY : plim_pending_after((double)timeout_ms / 1e3),
    });
}

int uv_timer_start(struct uv_handle *timer, uv_callback callback, uint64_t timeout_ms,
                   uint64_t repeat_ms)
{
    const int rc = PLIM_CALL(-ENOSYS, uv_timer_start, timer, callback, timeout_ms, repeat_ms);
    if (rc == 0 && !inside)
        arm(timer, plim_pending_here(), timeout_ms, repeat_ms > 0);
    return rc;
}

/*
 * The loop stops a repeating timer that is due, and then starts it again. Since 1.48 it stops all
 * of them first, and runs other callbacks in between.
 */
static bool is_between_repeats(const struct uv_handle *timer, uintptr_t caller)
{
    return plim_library_is_loop(caller) && PLIM_CALL(0, uv_is_active, timer) &&
           PLIM_CALL(0, uv_timer_get_repeat, timer) > 0 &&
           PLIM_CALL(0, uv_timer_get_due_in, timer) == 0;
}

int uv_timer_stop(struct uv_handle *timer)
{
    struct plim_timer_entry entry;
    if (!inside && plim_pending_remove(PLIM_TIMER_AT(timer), &entry) &&
        is_between_repeats(timer, (uintptr_t)__builtin_return_address(0))) {
        entry.due = plim_pending_after(RESTART_SECONDS);
        plim_pending_put(&entry);
    }
    return PLIM_CALL(-ENOSYS, uv_timer_stop, timer);
}

int uv_timer_again(struct uv_handle *timer)
{
    inside = true;
    const int rc = PLIM_CALL(-ENOSYS, uv_timer_again, timer);
    inside = false;
    if (!PLIM_CALL(0, uv_is_active, timer))
        plim_pending_remove(PLIM_TIMER_AT(timer), NULL);
    else if (rc == 0 && PLIM_CALL(0, uv_timer_get_repeat, timer) > 0)
        arm(timer, plim_pending_site(PLIM_TIMER_AT(timer)), 0, true);
    return rc;
}

void uv_timer_set_repeat(struct uv_handle *timer, uint64_t repeat_ms)
{
    PLIM_CALL((void)0, uv_timer_set_repeat, timer, repeat_ms);
    if (PLIM_CALL(0, uv_is_active, timer))
        arm(timer, plim_pending_site(PLIM_TIMER_AT(timer)),
            PLIM_CALL(0, uv_timer_get_due_in, timer), repeat_ms > 0);
}

void uv_close(struct uv_handle *handle, uv_callback closed)
{
    plim_pending_remove(PLIM_TIMER_AT(handle), NULL);
    PLIM_CALL((void)0, uv_close, handle, closed);
}
