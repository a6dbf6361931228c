/*
 * The scheduling queue beside a model that flushes on every tick, as kube-scheduler does. It covers
 * what the recorded traces cannot: the periodic flushes, skipped pods and updates in flight.
 */
#include "queues/tests/support.h"

#include <plimsoll/schedqueue.h>

#define KEYS 200
#define MAX_HELD 6
#define STEPS 12000

/* In the model's own small units of time. */
enum {
    INITIAL_BACKOFF = 20,
    MAX_BACKOFF = 130,
    LEFTOVER_AFTER = 700,
    BACKOFF_PERIOD = 15,
    LEFTOVER_PERIOD = 301,
};

enum {
    GATE_PLUGIN = 4,
};

struct pod {
    enum plim_pod_place place;
    int32_t priority;
    int64_t timestamp_ns;
    uint64_t attempts, rejecting;
    uint64_t missed; /* in flight: the plugins of the events since its pop */
    size_t events_before;
    const struct plim_pod *record;
};

struct model {
    struct plim_clock *clock;
    struct plim_schedqueue *queue;
    bool logging, failing;
    int64_t created_ns, now_ns, cycle, last_event_cycle;
    size_t events, objects;
    enum plim_pre_enqueue_answer answers[KEYS];
    struct pod pods[KEYS];
    struct pod held[MAX_HELD];
    size_t held_count;
};

static enum plim_pre_enqueue_answer check(void *context, const struct plim_pod *pod)
{
    const struct model *model = context;
    return model->answers[number_of(pod->key)];
}

static void release(void *context, void *object)
{
    struct model *model = context;
    (void)object;
    model->objects--;
}

static void compare(const struct model *model)
{
    size_t in[PLIM_POD_GATED + 1] = {0};
    for (int id = 0; id < KEYS; id++)
        in[model->pods[id].place]++;
    struct plim_schedqueue_stats want = {
        .active = in[PLIM_POD_ACTIVE],
        .backoff = in[PLIM_POD_BACKOFF],
        .unschedulable = in[PLIM_POD_UNSCHEDULABLE],
        .gated = in[PLIM_POD_GATED],
        .in_flight = model->held_count,
        .cycle = model->cycle,
    };
    if (model->logging && model->held_count > 0)
        want.event_log = model->held_count + model->events - model->held[0].events_before;
    struct plim_schedqueue_stats got;
    plim_schedqueue_read_stats(model->queue, &got, sizeof got);
    assert_memory_equal(&got, &want, sizeof want);
    assert_int_equal(model->objects, KEYS - in[PLIM_POD_NOWHERE] + model->held_count);
}

static bool is_parked(const struct pod *pod)
{
    return pod->place == PLIM_POD_UNSCHEDULABLE || pod->place == PLIM_POD_GATED;
}

static bool is_backing_off(const struct model *model, const struct pod *pod)
{
    int64_t backoff_ns = pod->attempts <= 3 ? INITIAL_BACKOFF << pod->attempts >> 1 : MAX_BACKOFF;
    return pod->place != PLIM_POD_GATED && pod->timestamp_ns + backoff_ns > model->now_ns;
}

static void admit(struct model *model, int id)
{
    static const enum plim_pod_place places[] = {
        [PLIM_PRE_ENQUEUE_PASS] = PLIM_POD_ACTIVE,
        [PLIM_PRE_ENQUEUE_GATE] = PLIM_POD_GATED,
        [PLIM_PRE_ENQUEUE_SKIP] = PLIM_POD_NOWHERE,
    };
    model->pods[id].place = places[model->answers[id]];
    if (model->pods[id].place == PLIM_POD_GATED)
        model->pods[id].rejecting |= GATE_PLUGIN;
}

static void unpark(struct model *model, int id)
{
    if (is_backing_off(model, &model->pods[id]))
        model->pods[id].place = PLIM_POD_BACKOFF;
    else
        admit(model, id);
}

static void note_event(struct model *model, uint64_t plugins)
{
    model->events++;
    model->last_event_cycle = model->cycle;
    for (size_t i = 0; i < model->held_count; i++)
        model->held[i].missed |= plugins;
}

/* One unit of time passes, so no two pods share a timestamp. */
static void tick(struct model *model)
{
    assert_ok(plim_clock_advance(model->clock, 1));
    int64_t age_ns = ++model->now_ns - model->created_ns;
    bool any_left_over = false;
    for (int id = 0; id < KEYS; id++) {
        struct pod *pod = &model->pods[id];
        if (age_ns % BACKOFF_PERIOD == 0 && pod->place == PLIM_POD_BACKOFF &&
            !is_backing_off(model, pod)) {
            admit(model, id);
        } else if (age_ns % LEFTOVER_PERIOD == 0 && is_parked(pod) &&
                   model->now_ns - pod->timestamp_ns > LEFTOVER_AFTER) {
            unpark(model, id);
            any_left_over = true;
        }
    }
    if (any_left_over)
        note_event(model, UINT64_MAX);
}

static void store(struct model *model, int id, uint64_t *seed)
{
    struct pod *pod = &model->pods[id];
    int32_t priority = (int32_t[]){INT32_MIN, 0, 7, INT32_MAX}[random_below(seed, 4)];
    int answer = random_below(seed, 12);
    bool update = random_below(seed, 2) == 0;
    bool changed = random_below(seed, 2) == 0;
    int rc = 0;
    model->answers[id] = answer <= 2 ? (enum plim_pre_enqueue_answer)answer : PLIM_PRE_ENQUEUE_PASS;
    FAIL_EACH_ALLOCATION(
        model->failing, rc,
        update ? plim_schedqueue_update(model->queue, NUMBER(id), priority, NULL, changed)
               : plim_schedqueue_add(model->queue, NUMBER(id), priority, NULL),
        compare(model));
    assert_ok(rc);
    model->objects++;
    if (!update || pod->place == PLIM_POD_NOWHERE) {
        *pod = (struct pod){.timestamp_ns = model->now_ns};
        admit(model, id);
    } else if (changed && is_parked(pod)) {
        unpark(model, id);
    }
    pod->priority = priority;
}

static void pop(struct model *model)
{
    struct pod *best = NULL;
    for (struct pod *pod = model->pods; pod < model->pods + KEYS; pod++) {
        if (pod->place == PLIM_POD_ACTIVE &&
            (best == NULL || pod->priority > best->priority ||
             (pod->priority == best->priority && pod->timestamp_ns < best->timestamp_ns)))
            best = pod;
    }
    const struct plim_pod *record = NULL;
    assert_int_equal(plim_schedqueue_try_pop(model->queue, &record), best != NULL ? 0 : -EAGAIN);
    if (best == NULL)
        return;
    assert_int_equal(number_of(record->key), best - model->pods);
    assert_int_equal(record->attempts, ++best->attempts);
    assert_int_equal(record->cycle, ++model->cycle);
    best->place = PLIM_POD_NOWHERE;
    best->record = record;
    best->missed = 0;
    best->events_before = model->events;
    model->held[model->held_count++] = *best;
}

static void finish(struct model *model, size_t index, uint64_t *seed)
{
    struct pod pod = model->held[index];
    memmove(&model->held[index], &model->held[index + 1],
            (--model->held_count - index) * sizeof pod);
    if (random_below(seed, 4) == 0) {
        plim_schedqueue_done(model->queue, pod.record);
        return;
    }
    struct pod *queued = &model->pods[number_of(pod.record->key)];
    int64_t cycle = pod.record->cycle;
    pod.rejecting = (uint64_t)random_below(seed, 4);
    pod.timestamp_ns = model->now_ns;
    bool missed =
        model->logging ? (pod.missed & pod.rejecting) != 0 : model->last_event_cycle >= cycle;
    pod.place = pod.rejecting == 0 || missed ? PLIM_POD_BACKOFF : PLIM_POD_UNSCHEDULABLE;
    int rc = plim_schedqueue_add_unschedulable(model->queue, pod.record, pod.rejecting, cycle);
    assert_int_equal(rc, queued->place == PLIM_POD_NOWHERE ? 0 : -EEXIST);
    if (rc == 0)
        *queued = pod;
}

static const struct plim_event_registration registrations[] = {
    {"Node", PLIM_ACTION_ADD, 1},
    {"Quota", PLIM_ACTION_UPDATE, GATE_PLUGIN},
};

static void move(struct model *model, const struct plim_event_registration *event)
{
    int rc = 0;
    FAIL_EACH_ALLOCATION(model->failing, rc,
                         plim_schedqueue_move(model->queue, event->resource, event->actions),
                         compare(model));
    assert_ok(rc);
    note_event(model, event->plugins);
    for (int id = 0; id < KEYS; id++) {
        if (is_parked(&model->pods[id]) && (model->pods[id].rejecting & event->plugins) != 0)
            unpark(model, id);
    }
}

static void take_step(struct model *model, uint64_t *seed, bool filling)
{
    int id = random_below(seed, KEYS);
    int choice = random_below(seed, 40);
    assert_int_equal(plim_schedqueue_find(model->queue, NUMBER(id)), model->pods[id].place);
    if (choice < 12 && filling) {
        store(model, id, seed);
    } else if (choice <= 12) {
        assert_int_equal(plim_schedqueue_delete(model->queue, NUMBER(id)), model->pods[id].place);
        model->pods[id].place = PLIM_POD_NOWHERE;
    } else if (choice == 13) {
        move(model, &registrations[random_below(seed, 2)]);
    } else if (choice == 14) {
        plim_schedqueue_activate(model->queue, NUMBER(id));
        if (model->pods[id].place > PLIM_POD_ACTIVE)
            admit(model, id);
    } else if (choice < 19) {
        model->answers[id] = (enum plim_pre_enqueue_answer)random_below(seed, 3);
    } else if (choice < 30 && model->held_count < MAX_HELD) {
        pop(model);
    } else if (model->held_count > 0) {
        finish(model, (size_t)random_below(seed, (int)model->held_count), seed);
    }
}

static void it_agrees_with_the_model_even_when_allocations_fail(void **state)
{
    static const struct plim_pre_enqueue_plugin plugin = {.plugin = GATE_PLUGIN, .check = check};
    for (uint64_t run = 0; run < 6; run++) {
        struct model model = {.clock = *state, .logging = run % 2 == 0, .last_event_cycle = -1};
        struct plim_schedqueue_options options = {
            .clock = *state,
            .initial_backoff_ns = INITIAL_BACKOFF,
            .max_backoff_ns = MAX_BACKOFF,
            .leftover_after_ns = LEFTOVER_AFTER,
            .backoff_flush_period_ns = BACKOFF_PERIOD,
            .leftover_flush_period_ns = LEFTOVER_PERIOD,
            .registrations = registrations,
            .registration_count = ARRAY_LEN(registrations),
            .pre_enqueue = &plugin,
            .pre_enqueue_count = 1,
            .log_in_flight_events = model.logging,
            .release = release,
            .context = &model,
        };
        model.created_ns = model.now_ns = plim_clock_now_ns(*state);
        assert_ok(plim_schedqueue_create(&options, sizeof options, &model.queue));
        uint64_t seed = run;
        for (int step = 0; step < STEPS; step++) {
            model.failing = random_below(&seed, 2) == 0;
            take_step(&model, &seed, step % 7000 < 5000);
            tick(&model);
            compare(&model);
        }
        plim_schedqueue_destroy(model.queue);
        assert_int_equal(model.objects, 0);
    }
}

static struct plim_schedqueue *create_with_a_pod(const struct plim_schedqueue_options *options)
{
    struct plim_schedqueue *queue = NULL;
    assert_ok(plim_schedqueue_create(options, sizeof *options, &queue));
    assert_ok(plim_schedqueue_add(queue, TEXT("pod"), 0, NULL));
    return queue;
}

static void fail_attempt(struct plim_schedqueue *queue, uint64_t plugins)
{
    const struct plim_pod *pod = NULL;
    assert_ok(plim_schedqueue_try_pop(queue, &pod));
    assert_ok(plim_schedqueue_add_unschedulable(queue, pod, plugins, pod->cycle));
}

static void assert_active_after(struct plim_clock *clock, struct plim_schedqueue *queue,
                                int64_t wait_ns)
{
    int64_t deadline_ns = 0;
    for (; wait_ns > SECOND; wait_ns -= SECOND)
        assert_ok(plim_clock_advance(clock, SECOND));
    assert_ok(plim_clock_advance(clock, wait_ns - 1));
    assert_int_not_equal(plim_schedqueue_find(queue, TEXT("pod")), PLIM_POD_ACTIVE);
    assert_ok(plim_clock_advance(clock, 1));
    assert_int_equal(plim_schedqueue_find(queue, TEXT("pod")), PLIM_POD_ACTIVE);
    assert_false(plim_clock_next_deadline(clock, &deadline_ns));
}

static void the_defaults_are_kube_schedulers(void **state)
{
    static const int64_t backoff_seconds[] = {1, 2, 4, 8, 10, 10};
    struct plim_schedqueue *queue =
        create_with_a_pod(&(struct plim_schedqueue_options){.clock = *state});
    for (size_t i = 0; i < ARRAY_LEN(backoff_seconds); i++) {
        fail_attempt(queue, 0);
        assert_active_after(*state, queue, backoff_seconds[i] * SECOND);
    }
    /* Parked at 35 s, it is left over after 335 s, and the next flush is at 360 s. */
    fail_attempt(queue, 1);
    assert_active_after(*state, queue, 325 * SECOND);
    plim_schedqueue_destroy(queue);
}

static void a_flush_with_nothing_left_to_do_is_cancelled(void **state)
{
    for (uint64_t plugins = 0; plugins <= 1; plugins++) {
        struct plim_schedqueue *queue =
            create_with_a_pod(&(struct plim_schedqueue_options){.clock = *state});
        int64_t deadline_ns = 0;
        fail_attempt(queue, plugins);
        assert_true(plim_clock_next_deadline(*state, &deadline_ns));
        plim_schedqueue_delete(queue, TEXT("pod"));
        assert_false(plim_clock_next_deadline(*state, &deadline_ns));
        plim_schedqueue_destroy(queue);
    }
}

static void an_update_in_flight_orphans_no_marker(void **state)
{
    struct plim_schedqueue *queue = create_with_a_pod(
        &(struct plim_schedqueue_options){.clock = *state, .log_in_flight_events = true});
    const struct plim_pod *first = NULL;
    const struct plim_pod *second = NULL;
    assert_ok(plim_schedqueue_try_pop(queue, &first));
    assert_ok(plim_schedqueue_update(queue, TEXT("pod"), 0, NULL, true));
    assert_ok(plim_schedqueue_try_pop(queue, &second));
    assert_ok(plim_schedqueue_move(queue, "*", PLIM_ACTION_ALL));
    plim_schedqueue_done(queue, second);
    plim_schedqueue_done(queue, first);

    struct plim_schedqueue_stats stats;
    plim_schedqueue_read_stats(queue, &stats, sizeof stats);
    assert_int_equal(stats.event_log, 0);
    plim_schedqueue_destroy(queue);
}

static void bad_options_are_refused(void **state)
{
    static const struct plim_event_registration no_resource = {NULL, PLIM_ACTION_ADD, 1};
    static const struct plim_pre_enqueue_plugin no_bit = {.check = check};
    static const struct plim_schedqueue_options cases[] = {
        {.registrations = &no_resource, .registration_count = 1},
        {.registration_count = 1},
        {.pre_enqueue = &no_bit, .pre_enqueue_count = 1},
        {.pre_enqueue_count = 1},
        {.name = "a name of sixty-four bytes is one byte longer than a name may be"},
    };
    struct plim_schedqueue *queue = NULL;
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_int_equal(plim_schedqueue_create(&cases[i], sizeof cases[i], &queue), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(it_agrees_with_the_model_even_when_allocations_fail),
        clock_test(the_defaults_are_kube_schedulers),
        clock_test(a_flush_with_nothing_left_to_do_is_cancelled),
        clock_test(an_update_in_flight_orphans_no_marker),
        clock_test(bad_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
