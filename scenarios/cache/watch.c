#include "cache/watch.h"

#include "support/units.h"

#include <errno.h>
#include <stdlib.h>

#define KEEPALIVE_PERIOD_NS (10 * MINUTE_NS)

int watch_wake(struct watch *watch)
{
    return plim_workqueue_add(watch->options->queue, &watch->kind, sizeof watch->kind);
}

int watch_break(struct watch *watch)
{
    watch->broken = true;
    return watch_wake(watch);
}

int watch_restart(struct watch *watch)
{
    watch->restarted = true;
    return watch_wake(watch);
}

/* If the watch cannot be queued now, its next event will do it. */
static void on_alarm(struct plim_timer *timer, void *watch)
{
    (void)timer;
    (void)watch_wake(watch);
}

static void on_keepalive(struct plim_timer *timer, void *context)
{
    (void)context;
    plim_timer_arm(timer, KEEPALIVE_PERIOD_NS);
}

static void on_relist(void *context)
{
    struct watch *watch = context;
    watch->relists++;
}

int watch_init(struct watch *watch, const struct watch_options *options, unsigned kind)
{
    watch->options = options;
    watch->kind = kind;
    return plim_timer_create(options->clock, on_alarm, watch, &watch->alarm);
}

void watch_fini(struct watch *watch)
{
    plim_timer_destroy(watch->keepalive);
    plim_timer_destroy(watch->alarm);
}

static void set_deadline(struct watch *watch, int64_t delay_ns)
{
    watch->deadline_ns = plim_clock_now_ns(watch->options->clock) + delay_ns;
    plim_timer_arm(watch->alarm, delay_ns);
}

static int subscribe_to_relists(struct watch *watch)
{
    watch->handler = malloc(sizeof *watch->handler);
    if (watch->handler == NULL)
        return -ENOMEM;
    *watch->handler = (struct handler){.on_relist = on_relist, .context = watch};
    cache_subscribe(watch->options->cache, watch->kind, watch->handler);
    return 0;
}

static int start_keepalive(struct watch *watch)
{
    int rc = plim_timer_create(watch->options->clock, on_keepalive, NULL, &watch->keepalive);
    if (rc == 0)
        plim_timer_arm(watch->keepalive, KEEPALIVE_PERIOD_NS);
    return rc;
}

static int begin_attempt(struct watch *watch)
{
    set_deadline(watch, watch->options->timeout_ns);
    int rc = subscribe_to_relists(watch);
    if (rc == 0)
        rc = start_keepalive(watch);
    return rc < 0 ? rc : cache_relist(watch->options->cache, watch->kind);
}

static void end_attempt(struct watch *watch, int64_t pause_ns)
{
    if (watch->handler != NULL && !watch->options->faults.handler_per_retry)
        cache_unsubscribe(watch->options->cache, watch->kind, watch->handler);
    if (!watch->options->faults.timer_per_retry)
        plim_timer_destroy(watch->keepalive);
    watch->handler = NULL;
    watch->keepalive = NULL;
    set_deadline(watch, pause_ns);
}

static bool is_due(const struct watch *watch)
{
    return plim_clock_now_ns(watch->options->clock) >= watch->deadline_ns;
}

int watch_run(struct watch *watch)
{
    if (!watch->options->cache->synced)
        return 0;
    if (atomic_exchange(&watch->restarted, false))
        end_attempt(watch, 0);
    if (watch->handler == NULL) {
        if (!is_due(watch))
            return 0;
        int rc = begin_attempt(watch);
        if (rc < 0)
            return rc;
    }

    int rc = cache_catch_up(watch->options->cache, watch->kind);
    if (atomic_exchange(&watch->broken, false) || rc == -ESTALE || is_due(watch))
        end_attempt(watch, watch->options->retry_ns);
    return rc == -ESTALE ? 0 : rc;
}
