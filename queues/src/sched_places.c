/* How pods move between the places of the scheduling queue, by the rules of kube-scheduler 1.30. */
#include "queues/src/sched_state.h"

#include <stdlib.h>

static bool is_queued(enum plim_sched_place place)
{
    return place >= PLIM_SCHED_ACTIVE && place <= PLIM_SCHED_SEALED;
}

static int64_t backoff_end_ns(const struct plim_sched_record *record)
{
    return plim_saturating_add(record->timestamp_ns, record->pod.backoff_ns);
}

static void leave_place(struct plim_schedqueue *queue, struct plim_sched_record *record)
{
    if (record->place == PLIM_SCHED_ACTIVE) {
        plim_heap_remove(&queue->active, &record->heap_node);
    } else if (record->place == PLIM_SCHED_BACKOFF) {
        plim_pending_end(&record->heap_node);
        plim_heap_remove(&queue->backoff, &record->heap_node);
    } else if (record->place != PLIM_SCHED_LOOSE) {
        plim_list_remove(plim_sched_list(queue, record->place), &record->link);
    }
    if (record->place == PLIM_SCHED_IN_FLIGHT && queue->options.log_in_flight_events)
        plim_event_log_unmark(&queue->log, &record->marker);
}

static void enter_place(struct plim_schedqueue *queue, struct plim_sched_record *record)
{
    if (record->place == PLIM_SCHED_ACTIVE) {
        plim_heap_push(&queue->active, &record->heap_node, -(int64_t)record->pod.priority);
        plim_monitor_wake_one(&queue->monitor);
    } else if (record->place == PLIM_SCHED_BACKOFF) {
        plim_heap_push(&queue->backoff, &record->heap_node, backoff_end_ns(record));
        plim_pending_begin(&record->heap_node);
    } else {
        plim_list_append(plim_sched_list(queue, record->place), &record->link);
    }
    if (record->place == PLIM_SCHED_IN_FLIGHT && queue->options.log_in_flight_events)
        plim_event_log_mark(&queue->log, &record->marker);
}

void plim_sched_move(struct plim_schedqueue *queue, struct plim_sched_record *record,
                     enum plim_sched_place place)
{
    if (is_queued(place) && !is_queued(record->place))
        plim_table_insert(&queue->queued, &record->node);
    else if (!is_queued(place) && is_queued(record->place))
        plim_table_remove(&queue->queued, &record->node);
    leave_place(queue, record);
    record->place = place;
    enter_place(queue, record);
}

static size_t record_count(struct plim_schedqueue *queue)
{
    return queue->queued.count + plim_sched_list(queue, PLIM_SCHED_IN_FLIGHT)->count;
}

int plim_sched_reserve(struct plim_schedqueue *queue)
{
    int rc = plim_heap_reserve(&queue->active, record_count(queue) + 1);
    return rc < 0 ? rc : plim_heap_reserve(&queue->backoff, record_count(queue) + 1);
}

static enum plim_sched_place ask_plugins(const struct plim_schedqueue *queue,
                                         struct plim_sched_record *record)
{
    for (size_t i = 0; i < queue->options.pre_enqueue_count; i++) {
        const struct plim_pre_enqueue_plugin *plugin = &queue->pre_enqueue[i];
        enum plim_pre_enqueue_answer answer = plugin->check(queue->options.context, &record->pod);
        if (answer == PLIM_PRE_ENQUEUE_SKIP)
            return PLIM_SCHED_DROPPED;
        if (answer != PLIM_PRE_ENQUEUE_PASS) {
            record->rejecting |= plugin->plugin;
            return (record->rejecting & queue->sealing_plugins) != 0 ? PLIM_SCHED_SEALED
                                                                     : PLIM_SCHED_GATED;
        }
    }
    return PLIM_SCHED_ACTIVE;
}

void plim_sched_admit(struct plim_schedqueue *queue, struct plim_sched_record *record)
{
    enum plim_sched_place place = ask_plugins(queue, record);
    if (place != record->place)
        plim_sched_move(queue, record, place);
}

void plim_sched_unpark(struct plim_schedqueue *queue, struct plim_sched_record *record,
                       int64_t now_ns)
{
    if (record->place == PLIM_SCHED_UNSCHEDULABLE && backoff_end_ns(record) > now_ns)
        plim_sched_move(queue, record, PLIM_SCHED_BACKOFF);
    else
        plim_sched_admit(queue, record);
}

static bool helps(const struct plim_schedqueue *queue, const struct plim_sched_event *event,
                  const struct plim_sched_record *record)
{
    const struct plim_schedqueue_options *options = &queue->options;
    if ((record->rejecting & event->plugins) == 0 ||
        record->timestamp_ns >= event->parked_before_ns)
        return false;
    return !event->by_affinity ||
           (options->has_affinity != NULL &&
            options->has_affinity(options->context, &record->pod, event->bound));
}

static void offer(struct plim_schedqueue *queue, enum plim_sched_place place,
                  const struct plim_sched_event *event, int64_t now_ns)
{
    const struct plim_list *list = plim_sched_list(queue, place);
    for (struct plim_link *link = plim_list_first(list), *next; link != NULL; link = next) {
        next = plim_list_next(list, link);
        if (helps(queue, event, plim_sched_of_link(link)))
            plim_sched_unpark(queue, plim_sched_of_link(link), now_ns);
    }
}

int plim_sched_deliver(struct plim_schedqueue *queue, const struct plim_sched_event *event)
{
    int rc = plim_event_log_append(&queue->log, event->plugins);
    if (rc < 0)
        return rc;
    queue->last_event_cycle = queue->cycle;

    /* The gated go first, or a pod that this very event gets gated would be asked twice. */
    int64_t now_ns = plim_clock_now_ns(queue->options.clock);
    offer(queue, PLIM_SCHED_GATED, event, now_ns);
    offer(queue, PLIM_SCHED_UNSCHEDULABLE, event, now_ns);
    return 0;
}

static bool any_parked_before(struct plim_schedqueue *queue, int64_t time_ns)
{
    for (enum plim_sched_place place = PLIM_SCHED_UNSCHEDULABLE; plim_sched_is_parked(place);
         place++) {
        const struct plim_list *list = plim_sched_list(queue, place);
        for (const struct plim_link *link = plim_list_first(list); link != NULL;
             link = plim_list_next(list, link)) {
            if (plim_sched_of_link(link)->timestamp_ns < time_ns)
                return true;
        }
    }
    return false;
}

int plim_sched_flush_leftover(struct plim_schedqueue *queue)
{
    int64_t now_ns = plim_clock_now_ns(queue->options.clock);
    struct plim_sched_event event = {
        .plugins = PLIM_ALL_PLUGINS,
        .parked_before_ns = now_ns - queue->options.leftover_after_ns,
    };
    return any_parked_before(queue, event.parked_before_ns) ? plim_sched_deliver(queue, &event) : 0;
}

void plim_sched_flush_backoff(struct plim_schedqueue *queue)
{
    int64_t now_ns = plim_clock_now_ns(queue->options.clock);
    for (struct plim_heap_node *due; (due = plim_heap_due(&queue->backoff, now_ns)) != NULL;)
        plim_sched_admit(queue, plim_sched_of_heap(due));
}

/* Arms the flush for its first tick to come at or after `needed_ns`; INT64_MAX is no need. */
static void schedule_flush(const struct plim_schedqueue *queue, struct plim_sched_flush *flush,
                           int64_t needed_ns)
{
    if (needed_ns == INT64_MAX || flush->period_ns == 0 || queue->monitor.closed) {
        if (flush->armed_ns != INT64_MAX)
            plim_timer_cancel(&flush->timer);
        flush->armed_ns = INT64_MAX;
        return;
    }
    /* An armed flush stays unless there is a tick before it that would do. */
    if (flush->armed_ns != INT64_MAX && flush->armed_ns - flush->period_ns < needed_ns)
        return;

    int64_t now_ns = plim_clock_now_ns(queue->options.clock);
    int64_t after_ns = needed_ns > now_ns ? needed_ns - 1 : now_ns;
    int64_t past_tick_ns = (after_ns - queue->created_ns) % flush->period_ns;
    int64_t tick_ns = plim_saturating_add(after_ns - past_tick_ns, flush->period_ns);
    if (tick_ns < flush->armed_ns) {
        flush->armed_ns = tick_ns;
        plim_timer_arm_at(&flush->timer, tick_ns);
    }
}

struct plim_schedqueue_stats plim_sched_stats(struct plim_schedqueue *queue)
{
    return (struct plim_schedqueue_stats){
        .active = queue->active.count,
        .backoff = queue->backoff.count,
        .unschedulable = plim_sched_list(queue, PLIM_SCHED_UNSCHEDULABLE)->count,
        .gated = plim_sched_list(queue, PLIM_SCHED_GATED)->count +
                 plim_sched_list(queue, PLIM_SCHED_SEALED)->count,
        .in_flight = plim_sched_list(queue, PLIM_SCHED_IN_FLIGHT)->count,
        .event_log = queue->log.count,
        .cycle = queue->cycle,
    };
}

static void set_gauges(struct plim_gauge *gauges, const struct plim_schedqueue_stats *stats)
{
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_ACTIVE], stats->active);
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_BACKOFF], stats->backoff);
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_UNSCHEDULABLE], stats->unschedulable);
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_GATED], stats->gated);
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_IN_FLIGHT], stats->in_flight);
    plim_gauge_set(&gauges[PLIM_SCHED_GAUGE_EVENT_LOG], stats->event_log);
}

void plim_sched_lock(struct plim_schedqueue *queue)
{
    plim_lock_acquire(&queue->monitor.lock);
}

void plim_sched_unlock(struct plim_schedqueue *queue)
{
    struct plim_schedqueue_stats stats = plim_sched_stats(queue);
    const struct plim_heap_node *first = plim_heap_first(&queue->backoff);
    bool any_parked = stats.unschedulable + stats.gated > 0;
    schedule_flush(queue, &queue->backoff_flush, first != NULL ? first->key : INT64_MAX);
    schedule_flush(queue, &queue->leftover_flush, any_parked ? 0 : INT64_MAX);
    plim_heap_trim(&queue->active, record_count(queue));
    plim_heap_trim(&queue->backoff, record_count(queue));
    set_gauges(queue->gauges, &stats);

    struct plim_list *dropped = plim_sched_list(queue, PLIM_SCHED_DROPPED);
    struct plim_link *link = plim_list_first(dropped);
    size_t count = dropped->count;
    plim_list_init(dropped);
    plim_lock_release(&queue->monitor.lock);

    for (; count > 0; count--) {
        struct plim_sched_record *record = plim_sched_of_link(link);
        link = link->next;
        if (queue->options.release != NULL)
            queue->options.release(queue->options.context, record->pod.object);
        free(record);
    }
}
