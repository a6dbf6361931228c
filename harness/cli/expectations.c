#include "harness/cli/expectations.h"

#include "harness/util/text.h"

#include <string.h>

#define LEAK PLIM_GROWING, PLIM_KIND_LEAK
#define BACKLOG PLIM_GROWING, PLIM_KIND_BACKLOG
#define RETENTION PLIM_GROWING, PLIM_KIND_RETENTION
#define STALL PLIM_STALLED, PLIM_KIND_UNKNOWN

const struct plim_expectation plim_expectations[] = {
    {"workqueue/resync", "ratelimit-first-add", BACKLOG, "timers", "resync_task"},
    {"workqueue/resync", "no-forget", LEAK, "errTasks.failures", "process_resync_task"},
    {"workqueue/resync", "no-done", LEAK, "errTasks.processing", "process_resync_task"},
    {"workqueue/resync", "pointer-keys", LEAK, "timers", "clone_object"},
    {"workqueue/deleted-jobs", "ratelimit-first-add", BACKLOG, "timers", "delete_job"},
    {"workqueue/deleted-jobs", "no-forget", LEAK, "DeletedJobs.failures", "process_cleanup_job"},
    {"workqueue/deleted-jobs", "no-done", LEAK, "DeletedJobs.processing", "process_cleanup_job"},
    {"workqueue/deleted-jobs", "pointer-keys", LEAK, "timers", "clone_object"},
    {"workqueue/updates", "timestamp-in-key", BACKLOG, "updates.ready", "on_change"},
    {"workqueue/retries", "retries-above-bucket", BACKLOG, "timers", "retry_request"},
    {"workqueue/delay-loop", "abandoned-timer", LEAK, "timers", "wait_for_earliest"},
    {"workqueue/tenants", "no-shutdown", LEAK, "heap_bytes", "admit_tenant"},
    {"workqueue/priorities", "series-per-label", LEAK, "metric_series", "register_series"},
    {"workqueue/burst", "keep-peak-capacity", RETENTION, "heap_bytes", "reconcile_ready"},
    {"workqueue/calls", "keep-peak-capacity", RETENTION, "heap_bytes", "step"},

    {"fifo/dispatch", "slow-consumer", BACKLOG, "ready.items", "pod_enqueue"},
    {"fifo/pending", "upstream-compaction", BACKLOG, "pending.slots", "pod_enqueue"},
    {"fifo/pending", "no-compaction", BACKLOG, "pending.slots", "pod_enqueue"},
    {"fifo/withdrawals", "no-compaction", BACKLOG, "pending.slots", "pod_enqueue"},
    {"fifo/burst", "keep-peak-capacity", RETENTION, "heap_bytes", "pod_enqueue"},

    {"scheduler/pods", "no-backoff-flush", LEAK, "pods.backoff", "handle_failure"},
    {"scheduler/pods", "no-delete", LEAK, "pods.unschedulable", "handle_failure"},
    {"scheduler/pods", "gate-for-skip", LEAK, "pods.gated", "scheduler_on_pod_added"},
    {"scheduler/pods", "missed-done", LEAK, "pods.event_log", "scheduler_schedule_one"},
    {"scheduler/pods", "requeue-deleted", LEAK, "pods.unschedulable", "handle_failure"},
    {"scheduler/burst", "keep-peak-capacity", RETENTION, "heap_bytes", "scheduler_on_pod_added"},

    {"cache/churn-threaded", "lock-order", STALL, "cache.lock", "cache_relist"},
    {"cache/churn", "stale-index", LEAK, "heap_bytes", "index_add"},
    {"cache/churn", "empty-buckets", LEAK, "heap_bytes", "add_bucket"},
    {"cache/churn", "handler-per-retry", LEAK, "heap_bytes", "subscribe_to_relists"},
    {"cache/churn", "timer-per-retry", LEAK, "timers", "start_keepalive"},

    {"lifecycle/connections", "no-forget", LEAK, "limiter.failures", "on_refused"},
    {0},
};

const struct plim_expectation *plim_expectation_find(const char *scenario, const char *fault)
{
    for (const struct plim_expectation *row = plim_expectations; row->scenario != NULL; row++) {
        if (strcmp(row->fault, fault) != 0 || !plim_text_starts_with(scenario, row->scenario))
            continue;
        const char *rest = scenario + strlen(row->scenario);
        if (*rest == '\0' || strcmp(rest, "-threaded") == 0)
            return row;
    }
    return NULL;
}

static const char *blamed_function(const struct plim_result *result, uint32_t stack)
{
    return plim_stacks_blamed(&result->recording.stacks, stack)->function;
}

static char *check_stall(const struct plim_expectation *expected, const struct plim_result *result)
{
    PLIM_VEC_EACH(const struct plim_thread_state, thread, &result->recording.stalled_threads) {
        if (thread->in_cycle && plim_text_equal(thread->waits_for, expected->series) &&
            strcmp(blamed_function(result, thread->stack), expected->function) == 0)
            return NULL;
    }
    return plim_format("no thread of the cycle waits for %s in %s", expected->series,
                       expected->function);
}

static char *check_growth(const struct plim_expectation *expected, const struct plim_result *result)
{
    if (result->kind != expected->kind) {
        const char *kind = plim_kind_name(result->kind);
        return plim_format("the kind is %s, not %s", kind != NULL ? kind : "unknown",
                           plim_kind_name(expected->kind));
    }
    const struct plim_judgement *series = plim_result_judgement(result, expected->series);
    if (series == NULL || series->verdict != PLIM_GROWING)
        return plim_format("%s is %s, not growing", expected->series,
                           series != NULL ? plim_verdict_name(series->verdict) : "absent");

    const char *blamed =
        result->sites.count > 0 ? blamed_function(result, result->sites.items[0].stack) : "nothing";
    if (strcmp(blamed, expected->function) != 0)
        return plim_format("%s is blamed, not %s", blamed, expected->function);
    return NULL;
}

char *plim_expectation_check(const struct plim_expectation *expected,
                             const struct plim_result *result)
{
    const enum plim_verdict verdict = expected != NULL ? expected->verdict : PLIM_STEADY;
    if (result->verdict != verdict)
        return plim_format("the verdict is %s, not %s: %s", plim_verdict_name(result->verdict),
                           plim_verdict_name(verdict), result->reason);
    if (verdict == PLIM_STEADY)
        return NULL;
    return verdict == PLIM_STALLED ? check_stall(expected, result) : check_growth(expected, result);
}
