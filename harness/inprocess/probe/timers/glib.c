/*
 * GLib's timeouts, and other sources with a ready time. GLib calls itself directly, and each of a
 * source's callbacks is the program's to set, so nothing shows its end but its flags.
 */
#include "harness/inprocess/probe/timers/library.h"
#include "harness/inprocess/probe/timers/pending.h"

#include <math.h>

struct g_context;

/* How GSource begins in <glib/gmain.h>, which is part of its ABI. */
struct g_source {
    void *callback_data;
    void *callback_funcs;
    void *source_funcs;
    unsigned ref_count;
    struct g_context *context;
    int priority;
    unsigned flags;
};

enum {
    G_HOOK_FLAG_ACTIVE = 1
};

typedef int (*g_callback)(void *data);
typedef void (*g_notify)(void *data);

PLIM_EXPORT unsigned g_source_attach(struct g_source *source, struct g_context *context);
PLIM_EXPORT void g_source_add_child_source(struct g_source *parent, struct g_source *child);
PLIM_EXPORT void g_source_set_ready_time(struct g_source *source, int64_t ready_us);
struct g_source *g_main_context_find_source_by_id(struct g_context *context, unsigned id);
void g_timeout_funcs(void); /* really data, of which only the address is wanted */

static void *timeout_funcs(void)
{
    return (void *)(uintptr_t)PLIM_REAL(g_timeout_funcs);
}

/* Memory that was freed and used again no longer has the same table of functions. */
static enum plim_timer_state look(const struct plim_timer_entry *entry)
{
    struct g_source source;
    if (!plim_pending_peek(entry, &source, sizeof source) ||
        source.source_funcs != entry->argument || source.ref_count == 0 ||
        (source.flags & G_HOOK_FLAG_ACTIVE) == 0)
        return PLIM_TIMER_ENDED;
    return source.context != NULL ? PLIM_TIMER_PENDING : PLIM_TIMER_IDLE;
}

/* Another thread may have freed `source` by now. */
static void enter(const struct g_source *source, void *funcs, uint32_t site, double due)
{
    plim_pending_put(&(struct plim_timer_entry){
        .key = PLIM_TIMER_AT(source),
        .site = site,
        .due = due,
        .lasting = true,
        .look = look,
        .argument = funcs,
    });
}

static void enter_if_timeout(const struct g_source *source)
{
    if (source != NULL && plim_pending_is_open() && source->context == NULL &&
        source->source_funcs == timeout_funcs())
        enter(source, source->source_funcs, plim_pending_here(), INFINITY);
}

unsigned g_source_attach(struct g_source *source, struct g_context *context)
{
    enter_if_timeout(source);
    return PLIM_CALL(0, g_source_attach, source, context);
}

void g_source_add_child_source(struct g_source *parent, struct g_source *child)
{
    enter_if_timeout(child);
    PLIM_CALL((void)0, g_source_add_child_source, parent, child);
}

/* The time is on the monotonic clock. -1 is never, and 0 is the usual way to wake a source. */
void g_source_set_ready_time(struct g_source *source, int64_t ready_us)
{
    struct plim_timer_entry entry;
    if (source != NULL && plim_pending_is_open() &&
        (ready_us > 0 || plim_pending_find(PLIM_TIMER_AT(source), &entry))) {
        const bool repeats = ready_us >= 0 && source->source_funcs == timeout_funcs();
        /* A source that is not yet attached may be a new one in an old one's place. */
        const uint32_t site = source->context != NULL ? plim_pending_site(PLIM_TIMER_AT(source))
                                                      : plim_pending_here();
        enter(source, source->source_funcs, site, repeats ? INFINITY : (double)ready_us / 1e6);
    }
    PLIM_CALL((void)0, g_source_set_ready_time, source, ready_us);
}

static unsigned added(unsigned id)
{
    const struct g_source *source =
        id != 0 && plim_pending_is_open()
            ? PLIM_CALL(NULL, g_main_context_find_source_by_id, NULL, id)
            : NULL;
    if (source != NULL)
        enter(source, timeout_funcs(), plim_pending_here(), INFINITY);
    return id;
}

#define ADDS(name, parameters, ...)                    \
    PLIM_EXPORT unsigned name parameters;              \
    unsigned name parameters                           \
    {                                                  \
        return added(PLIM_CALL(0, name, __VA_ARGS__)); \
    }

#define ADDS_PLAIN(name, callback_type) \
    ADDS(name, (unsigned interval, callback_type callback, void *data), interval, callback, data)

#define ADDS_FULL(name)                                                                       \
    ADDS(name,                                                                                \
         (int priority, unsigned interval, g_callback callback, void *data, g_notify notify), \
         priority, interval, callback, data, notify)

ADDS_PLAIN(g_timeout_add, g_callback)
ADDS_PLAIN(g_timeout_add_seconds, g_callback)
ADDS_PLAIN(g_timeout_add_once, g_notify)
ADDS_PLAIN(g_timeout_add_seconds_once, g_notify)
ADDS_FULL(g_timeout_add_full)
ADDS_FULL(g_timeout_add_seconds_full)
