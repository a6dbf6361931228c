/*
 * GLib's timeouts. It calls itself directly, so g_timeout_add() and its kin are put together here
 * from their public parts, and every timeout passes through g_source_attach(). A dispose function
 * takes the source out of the table before it is freed, and until then its flags may be read.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>
#include <stddef.h>

/* How GSource begins in <glib/gmain.h>, which is part of its ABI. */
struct g_source {
    void *callback_data;
    void *callback_funcs;
    const void *source_funcs;
    unsigned ref_count;
    void *context;
    int priority;
    unsigned flags;
};

enum {
    G_HOOK_FLAG_ACTIVE = 1,
    G_PRIORITY_DEFAULT = 0,
};

struct g_context;
typedef int (*g_callback)(void *data);
typedef void (*g_notify)(void *data);

PLIM_EXPORT unsigned g_source_attach(struct g_source *source, struct g_context *context);
struct g_source *g_timeout_source_new(unsigned interval_ms);
struct g_source *g_timeout_source_new_seconds(unsigned interval);
struct g_source *g_main_current_source(void);
void g_source_set_priority(struct g_source *source, int priority);
void g_source_set_callback(struct g_source *source, g_callback callback, void *data,
                           g_notify notify);
void g_source_set_dispose_function(struct g_source *source,
                                   void (*dispose)(struct g_source *source));
void g_source_unref(struct g_source *source);
void g_timeout_funcs(void); /* really data, of which only the address is wanted */

static bool is_active(uintptr_t source)
{
    const unsigned *flags = &((const struct g_source *)source)->flags;
    return (__atomic_load_n(flags, __ATOMIC_RELAXED) & G_HOOK_FLAG_ACTIVE) != 0;
}

static void forget(struct g_source *source)
{
    plim_pending_remove(PLIM_TIMER_AT(source), NULL);
}

/* Dispose functions came with GLib 2.64. */
static bool enter(struct g_source *source, g_notify once)
{
    const __typeof__(&g_source_set_dispose_function) set_dispose =
        plim_pending_is_open() ? PLIM_REAL(g_source_set_dispose_function) : NULL;
    if (set_dispose == NULL)
        return false;
    set_dispose(source, forget);
    return plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(source),
        .site = plim_pending_here(),
        .due = INFINITY,
        .is_pending = is_active,
        .callback = (plim_function)once,
    });
}

static unsigned attach(struct g_source *source, struct g_context *context)
{
    return PLIM_CALL(0, g_source_attach, source, context);
}

unsigned g_source_attach(struct g_source *source, struct g_context *context)
{
    if (source != NULL && source->context == NULL &&
        (uintptr_t)source->source_funcs == (uintptr_t)PLIM_REAL(g_timeout_funcs))
        enter(source, NULL);
    return attach(source, context);
}

static unsigned hand_over(struct g_source *source, g_callback callback, void *data, g_notify notify)
{
    PLIM_CALL((void)0, g_source_set_callback, source, callback, data, notify);
    const unsigned id = attach(source, NULL);
    PLIM_CALL((void)0, g_source_unref, source);
    return id;
}

static struct g_source *in_ms(unsigned interval)
{
    return PLIM_CALL(NULL, g_timeout_source_new, interval);
}

static struct g_source *in_seconds(unsigned interval)
{
    return PLIM_CALL(NULL, g_timeout_source_new_seconds, interval);
}

static unsigned add(struct g_source *source, int priority, g_callback callback, void *data,
                    g_notify notify)
{
    if (priority != G_PRIORITY_DEFAULT)
        PLIM_CALL((void)0, g_source_set_priority, source, priority);
    enter(source, NULL);
    return hand_over(source, callback, data, notify);
}

static int fire_once(void *data)
{
    struct plim_timer_entry entry;
    if (plim_pending_remove(PLIM_TIMER_AT(PLIM_CALL(NULL, g_main_current_source, )), &entry))
        ((g_notify)entry.callback)(data);
    return false;
}

/* Each leaves to GLib itself the calls that are not counted, and the complaint about NULL. */

#define ADDS(name, make, parameters, priority, notify, ...)                     \
    PLIM_EXPORT unsigned name parameters;                                       \
    unsigned name parameters                                                    \
    {                                                                           \
        struct g_source *source =                                               \
            callback != NULL && plim_pending_is_open() ? make(interval) : NULL; \
        return source != NULL ? add(source, priority, callback, data, notify)   \
                              : PLIM_CALL(0, name, __VA_ARGS__);                \
    }

#define ADDS_PLAIN(name, make)                                                                 \
    ADDS(name, make, (unsigned interval, g_callback callback, void *data), G_PRIORITY_DEFAULT, \
         NULL, interval, callback, data)

#define ADDS_FULL(name, make)                                                                 \
    ADDS(name, make,                                                                          \
         (int priority, unsigned interval, g_callback callback, void *data, g_notify notify), \
         priority, notify, priority, interval, callback, data, notify)

#define ADDS_ONCE(name, make)                                                    \
    PLIM_EXPORT unsigned name(unsigned interval, g_notify callback, void *data); \
    unsigned name(unsigned interval, g_notify callback, void *data)              \
    {                                                                            \
        struct g_source *source =                                                \
            callback != NULL && plim_pending_is_open() ? make(interval) : NULL;  \
        if (source != NULL && enter(source, callback))                           \
            return hand_over(source, fire_once, data, NULL);                     \
        if (source != NULL)                                                      \
            PLIM_CALL((void)0, g_source_unref, source);                          \
        return PLIM_CALL(0, name, interval, callback, data);                     \
    }

ADDS_PLAIN(g_timeout_add, in_ms)
ADDS_PLAIN(g_timeout_add_seconds, in_seconds)
ADDS_FULL(g_timeout_add_full, in_ms)
ADDS_FULL(g_timeout_add_seconds_full, in_seconds)
ADDS_ONCE(g_timeout_add_once, in_ms)
ADDS_ONCE(g_timeout_add_seconds_once, in_seconds)
