/* The family `kubesched`. The trace does the flushing, so the periodic flushes are off. */
#include "queues/tests/replay.h"

#include <plimsoll/schedqueue.h>

#define MAX_PODS 4096
#define MAX_REGISTRATIONS 256
#define NAME_BYTES 64

enum gate {
    GATE_NONE,
    GATE_BUILT_IN,
    GATE_QUOTA,
    GATE_UPSTREAM_SKIP,
};

struct spec {
    int64_t gate;
    int64_t wants;
};

/* The queued pods at one moment. No call that is compared with one drops a pod or frees a key. */
struct snapshot {
    struct placed {
        const char *key;
        enum plim_pod_place place;
    } pods[MAX_PODS];
    size_t count;
};

static struct {
    struct plim_schedqueue_options options;
    struct plim_event_registration registrations[MAX_REGISTRATIONS];
    char resources[MAX_REGISTRATIONS][NAME_BYTES];
    uint32_t all_actions;
    struct plim_schedqueue *queue;
    const struct plim_pod *held[MAX_PODS];
    size_t held_count;
    bool quota;
} run;

static bool setting(struct line *line)
{
    if (is(line, "backoff")) {
        run.options.initial_backoff_ns = next_option(line);
        run.options.max_backoff_ns = next_option(line);
    } else if (is(line, "leftover")) {
        run.options.leftover_after_ns = next_option(line);
    } else if (is(line, "all")) {
        run.all_actions = (uint32_t)next_number(line);
    } else if (is(line, "inflight")) {
        run.options.log_in_flight_events = next_number(line) != 0;
    } else if (is(line, "register")) {
        size_t i = run.options.registration_count++;
        assert_true(i < MAX_REGISTRATIONS);
        snprintf(run.resources[i], NAME_BYTES, "%s", next_word(line));
        run.registrations[i].resource = run.resources[i];
        run.registrations[i].actions = (uint32_t)next_number(line);
        run.registrations[i].plugins = (uint64_t)next_number(line);
    } else {
        return false;
    }
    return true;
}

static enum plim_pre_enqueue_answer check_gates(void *context, const struct plim_pod *pod)
{
    const struct spec *spec = pod->object;
    (void)context;
    return spec->gate == GATE_BUILT_IN ? PLIM_PRE_ENQUEUE_GATE : PLIM_PRE_ENQUEUE_PASS;
}

static enum plim_pre_enqueue_answer check_quota(void *context, const struct plim_pod *pod)
{
    const struct spec *spec = pod->object;
    (void)context;
    bool refused = spec->gate == GATE_UPSTREAM_SKIP || (spec->gate == GATE_QUOTA && !run.quota);
    return refused ? PLIM_PRE_ENQUEUE_GATE : PLIM_PRE_ENQUEUE_PASS;
}

static bool has_affinity(void *context, const struct plim_pod *pod, const void *bound)
{
    const struct spec *spec = pod->object;
    (void)context;
    return spec->wants != 0 && spec->wants == *(const int64_t *)bound;
}

static void begin(struct plim_clock *clock)
{
    static const struct plim_pre_enqueue_plugin plugins[] = {
        {.plugin = 128, .check = check_gates, .ignores_events = true},
        {.plugin = 64, .check = check_quota},
    };
    run.options.clock = clock;
    run.options.backoff_flush_period_ns = -1;
    run.options.leftover_flush_period_ns = -1;
    run.options.registrations = run.registrations;
    run.options.pre_enqueue = plugins;
    run.options.pre_enqueue_count = ARRAY_LEN(plugins);
    run.options.has_affinity = has_affinity;
    run.options.release = release_by_free;
    assert_ok(plim_schedqueue_create(&run.options, sizeof run.options, &run.queue));
}

static const char *const place_names[] = {
    [PLIM_POD_NOWHERE] = "none",    [PLIM_POD_ACTIVE] = "active",
    [PLIM_POD_BACKOFF] = "backoff", [PLIM_POD_UNSCHEDULABLE] = "unschedulable",
    [PLIM_POD_GATED] = "gated",
};

static const char *place_of(const char *key)
{
    return place_names[plim_schedqueue_find(run.queue, TEXT(key))];
}

static void store(struct line *line, const char *key)
{
    struct spec *spec = malloc(sizeof *spec);
    assert_non_null(spec);
    int32_t priority = (int32_t)next_number(line);
    spec->gate = next_number(line);
    spec->wants = next_number(line);
    if (is(line, "add"))
        assert_ok(plim_schedqueue_add(run.queue, TEXT(key), priority, spec));
    else
        assert_ok(plim_schedqueue_update(run.queue, TEXT(key), priority, spec, next_number(line)));
}

static void pop(FILE *answer)
{
    const struct plim_pod *pod = NULL;
    int rc = plim_schedqueue_try_pop(run.queue, &pod);
    if (rc < 0) {
        fputs(rc == -EAGAIN ? "empty" : "closed", answer);
        return;
    }
    assert_true(run.held_count < MAX_PODS);
    run.held[run.held_count++] = pod;
    fprintf(answer, "item %s %" PRIu64 " %" PRId64, pod->key, pod->attempts, pod->cycle);
}

static const struct plim_pod *take_held(const char *key)
{
    size_t i = 0;
    assert_true(run.held_count > 0);
    while (i + 1 < run.held_count && strcmp(run.held[i]->key, key) != 0)
        i++;
    const struct plim_pod *pod = run.held[i];
    assert_string_equal(pod->key, key);
    run.held[i] = run.held[--run.held_count];
    return pod;
}

static void fail_attempt(struct line *line, const char *key, FILE *answer)
{
    const struct plim_pod *pod = take_held(key);
    int64_t backoff_ns = pod->backoff_ns;
    uint64_t plugins = (uint64_t)next_number(line);
    int rc = plim_schedqueue_add_unschedulable(run.queue, pod, plugins, next_number(line));
    fprintf(answer, "%s %" PRId64, rc == -EEXIST ? "duplicate" : place_of(key), backoff_ns);
}

static bool call_with_key(struct line *line, FILE *answer)
{
    const char *key = next_word(line);
    if (is(line, "add") || is(line, "update")) {
        store(line, key);
        fputs(place_of(key), answer);
    } else if (is(line, "activate")) {
        plim_schedqueue_activate(run.queue, TEXT(key));
        fputs(place_of(key), answer);
    } else if (is(line, "delete")) {
        fputs(place_names[plim_schedqueue_delete(run.queue, TEXT(key))], answer);
    } else if (is(line, "done")) {
        plim_schedqueue_done(run.queue, take_held(key));
    } else if (is(line, "fail")) {
        fail_attempt(line, key, answer);
    } else {
        return false;
    }
    return true;
}

static void note_pod(void *context, const struct plim_pod *pod, enum plim_pod_place place)
{
    struct snapshot *snapshot = context;
    assert_true(snapshot->count < MAX_PODS);
    snapshot->pods[snapshot->count++] =
        (struct placed){pod->key, place == PLIM_POD_GATED ? PLIM_POD_UNSCHEDULABLE : place};
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct placed *)a)->key, ((const struct placed *)b)->key);
}

static void take_snapshot(struct snapshot *snapshot)
{
    snapshot->count = 0;
    plim_schedqueue_each(run.queue, note_pod, snapshot);
    qsort(snapshot->pods, snapshot->count, sizeof *snapshot->pods, by_key);
}

/* The keys in a place, or only those that have come there since `before`. */
static void print_set(FILE *answer, enum plim_pod_place place, const struct snapshot *before)
{
    static struct snapshot now;
    take_snapshot(&now);
    assert_true(before == NULL || before->count == now.count);
    size_t printed = 0;
    fputs(place != PLIM_POD_ACTIVE ? " " : "", answer);
    for (size_t i = 0; i < now.count; i++) {
        if (now.pods[i].place == place && (before == NULL || before->pods[i].place != place))
            fprintf(answer, "%s%s", printed++ > 0 ? "," : "", now.pods[i].key);
    }
    fputs(printed == 0 ? "-" : "", answer);
}

static bool deliver(struct line *line)
{
    if (is(line, "move")) {
        const char *resource = next_word(line);
        uint32_t actions = (uint32_t)next_number(line);
        assert_ok(plim_schedqueue_move(run.queue, resource,
                                       actions == run.all_actions ? PLIM_ACTION_ALL : actions));
    } else if (is(line, "assignedadd")) {
        assert_ok(plim_schedqueue_assigned_pod_added(run.queue, &(int64_t){next_number(line)}));
    } else if (is(line, "assignedupdate")) {
        assert_ok(plim_schedqueue_assigned_pod_updated(run.queue, &(int64_t){next_number(line)}));
    } else if (is(line, "flushleftover")) {
        assert_ok(plim_schedqueue_flush_leftover(run.queue));
    } else if (is(line, "flushbackoff")) {
        plim_schedqueue_flush_backoff(run.queue);
    } else {
        return false;
    }
    return true;
}

static bool call(struct line *line, FILE *answer)
{
    static struct snapshot before;
    take_snapshot(&before);
    if (deliver(line)) {
        print_set(answer, PLIM_POD_ACTIVE, &before);
        print_set(answer, PLIM_POD_BACKOFF, &before);
    } else if (is(line, "dump")) {
        print_set(answer, PLIM_POD_ACTIVE, NULL);
        print_set(answer, PLIM_POD_BACKOFF, NULL);
        print_set(answer, PLIM_POD_UNSCHEDULABLE, NULL);
    } else if (is(line, "pop")) {
        pop(answer);
    } else if (is(line, "quota")) {
        run.quota = next_number(line) != 0;
    } else if (is(line, "close")) {
        plim_schedqueue_close(run.queue);
    } else {
        return call_with_key(line, answer);
    }
    return true;
}

static void print_state(FILE *answer)
{
    struct plim_schedqueue_stats s;
    plim_schedqueue_read_stats(run.queue, &s, sizeof s);
    assert_int_equal(s.in_flight, run.held_count);
    /* Upstream counts the pods in flight only when it keeps the log. */
    fprintf(answer, "active=%zu backoff=%zu unschedulable=%zu gated=%zu inflight=%zu log=%zu",
            s.active, s.backoff, s.unschedulable + s.gated, s.gated,
            run.options.log_in_flight_events ? s.in_flight : 0, s.event_log);
}

static void end(void)
{
    plim_schedqueue_destroy(run.queue);
    memset(&run, 0, sizeof run);
}

const struct family kubesched_family = {"kubesched", setting, call, begin, print_state, end};
