/* The workqueue beside a model made of plain arrays, and under Volcano's call patterns. */
#include "queues/tests/support.h"

#include <plimsoll/limiter.h>
#include <plimsoll/workqueue.h>

#define KEYS 400

struct model {
    struct plim_clock *clock;
    struct plim_workqueue *queue;
    bool failing;
    struct key {
        bool dirty, processing, waiting;
        int64_t deadline_ns, started_ns;
        uint64_t failures, armed_at;
    } keys[KEYS];
    int ready[KEYS];
    size_t ready_count;
    uint64_t adds, retries;
};

static struct key *first_waiting(struct model *model)
{
    struct key *best = NULL;
    for (struct key *key = model->keys; key < model->keys + KEYS; key++) {
        if (key->waiting &&
            (best == NULL || key->deadline_ns < best->deadline_ns ||
             (key->deadline_ns == best->deadline_ns && key->armed_at < best->armed_at)))
            best = key;
    }
    return best;
}

static void compare(struct model *model)
{
    const struct key *next = first_waiting(model);
    struct plim_workqueue_stats want = {
        .ready = model->ready_count,
        .adds = model->adds,
        .retries = model->retries,
        .next_deadline_ns = next != NULL ? next->deadline_ns : -1,
    };
    int64_t now_ns = plim_clock_now_ns(model->clock);
    for (const struct key *key = model->keys; key < model->keys + KEYS; key++) {
        int64_t age_ns = key->processing ? now_ns - key->started_ns : 0;
        want.depth += key->dirty;
        want.processing += key->processing;
        want.waiting += key->waiting;
        want.tracked += key->failures > 0;
        want.unfinished_work_ns += age_ns;
        if (age_ns > want.longest_running_ns)
            want.longest_running_ns = age_ns;
    }
    struct plim_workqueue_stats got;
    plim_workqueue_read_stats(model->queue, &got, sizeof got);
    assert_memory_equal(&got, &want, sizeof want);
}

static void mark_dirty(struct model *model, int id)
{
    struct key *key = &model->keys[id];
    if (!key->dirty && !key->processing)
        model->ready[model->ready_count++] = id;
    model->adds += !key->dirty;
    key->dirty = true;
}

static void mark_waiting(struct model *model, int id, int64_t delay_ns)
{
    struct key *key = &model->keys[id];
    int64_t deadline_ns = plim_clock_now_ns(model->clock) + delay_ns;
    model->retries++;
    if (delay_ns <= 0) {
        mark_dirty(model, id);
    } else if (!key->waiting || deadline_ns < key->deadline_ns) {
        key->waiting = true;
        key->deadline_ns = deadline_ns;
        key->armed_at = model->retries;
    }
}

static void add(struct model *model, int id, uint64_t *seed)
{
    struct plim_workqueue *queue = model->queue;
    int64_t delay_ns = random_below(seed, 60) - 3;
    int kind = random_below(seed, 3);
    int rc = 0;
    FAIL_EACH_ALLOCATION(model->failing, rc,
                         kind == 0 ? plim_workqueue_add(queue, NUMBER(id))
                         : kind == 1
                             ? plim_workqueue_add_after(queue, NUMBER(id), delay_ns)
                             : plim_workqueue_add_rate_limited(queue, NUMBER(id), &delay_ns),
                         compare(model));
    assert_ok(rc);
    if (kind == 2) {
        uint64_t earlier = model->keys[id].failures++;
        assert_int_equal(delay_ns, earlier < 4 ? 3 << earlier : 40);
    }
    if (kind == 0)
        mark_dirty(model, id);
    else
        mark_waiting(model, id, delay_ns);
}

static void get(struct model *model)
{
    const char *bytes = NULL;
    size_t len = 0;
    int rc = 0;
    FAIL_EACH_ALLOCATION(model->failing, rc, plim_workqueue_try_get(model->queue, &bytes, &len),
                         compare(model));
    assert_int_equal(rc, model->ready_count > 0 ? 0 : -EAGAIN);
    if (rc < 0)
        return;
    assert_int_equal(number_of(bytes), model->ready[0]);
    struct key *key = &model->keys[model->ready[0]];
    key->dirty = false;
    key->processing = true;
    key->started_ns = plim_clock_now_ns(model->clock);
    memmove(model->ready, model->ready + 1, --model->ready_count * sizeof *model->ready);
}

static void done(struct model *model, int id)
{
    struct key *key = &model->keys[id];
    assert_int_equal(plim_workqueue_done(model->queue, NUMBER(id)), key->processing ? 0 : -ENOENT);
    if (key->processing && key->dirty)
        model->ready[model->ready_count++] = id;
    key->processing = false;
}

static void advance(struct model *model, int64_t delta_ns)
{
    assert_ok(plim_clock_advance(model->clock, delta_ns));
    int64_t now_ns = plim_clock_now_ns(model->clock);
    for (struct key *key; (key = first_waiting(model)) != NULL && key->deadline_ns <= now_ns;) {
        key->waiting = false;
        mark_dirty(model, (int)(key - model->keys));
    }
}

static void take_step(struct model *model, uint64_t *seed, bool filling)
{
    int id = random_below(seed, KEYS);
    int choice = random_below(seed, 20);
    if (filling && choice >= 8) {
        add(model, id, seed);
        return;
    }
    /* The calls that follow cannot fail, whatever becomes of their attempts to shrink. */
    if (choice >= 4)
        fail_allocation(model->failing);
    if (choice < 4) {
        get(model);
    } else if (choice == 4) {
        advance(model, random_below(seed, 3));
    } else if (choice % 3 == 0) {
        assert_int_equal(plim_workqueue_num_requeues(model->queue, NUMBER(id)),
                         model->keys[id].failures);
        plim_workqueue_forget(model->queue, NUMBER(id));
        model->keys[id].failures = 0;
    } else {
        done(model, id);
    }
    fail_allocation(0);
}

static void ignore_duration(void *context, enum plim_workqueue_duration what, int64_t duration_ns)
{
    (void)context;
    (void)what;
    assert_true(duration_ns >= 0);
}

static void it_agrees_with_the_model_even_when_allocations_fail(void **state)
{
    for (uint64_t run = 0; run < 4; run++) {
        struct model model = {.clock = *state};
        struct plim_workqueue_options options = {.clock = *state, .observe = ignore_duration};
        assert_ok(plim_limiter_create_exponential(3, 40, &options.limiter));
        assert_ok(plim_workqueue_create(&options, sizeof options, &model.queue));
        uint64_t seed = run;
        for (int step = 0; step < 17000; step++) {
            model.failing = run > 0 && random_below(&seed, 3) < (int)run;
            take_step(&model, &seed, step % 8000 < 2000);
            compare(&model);
        }
        plim_workqueue_destroy(model.queue);
    }
}

struct pattern {
    const char *name;
    int per_second;
    bool add_first;
    bool forget;
    double bucket_per_second;
    uint64_t burst;
    size_t want_timers;
};

static struct plim_workqueue *create_volcano_queue(struct plim_clock *clock,
                                                   const struct pattern *pattern)
{
    struct plim_limiter *members[2];
    struct plim_workqueue_options options = {.clock = clock};
    struct plim_workqueue *queue = NULL;
    assert_ok(plim_limiter_create_exponential(5 * MILLISECOND, 1000 * SECOND, &members[0]));
    assert_ok(plim_limiter_create_bucket(pattern->bucket_per_second, pattern->burst, &members[1]));
    assert_ok(plim_limiter_create_max_of(members, 2, &options.limiter));
    assert_ok(plim_workqueue_create(&options, sizeof options, &queue));
    return queue;
}

/* The counts were taken from client-go v0.34.1, after 100 virtual seconds of distinct tasks. */
static void volcanos_patterns_leave_as_many_timers_as_upstream(void **state)
{
    static const struct pattern patterns[] = {
        {"rate-limited at 10/s, no forget", 1000, false, false, 10, 100, 98900},
        {"rate-limited at 100/s", 1000, false, true, 100, 1000, 89000},
        {"add first", 1000, true, true, 100, 1000, 0},
        {"five requests a second, no forget", 5, false, false, 10, 100, 0},
    };
    for (const struct pattern *p = patterns; p < patterns + ARRAY_LEN(patterns); p++) {
        struct plim_workqueue *queue = create_volcano_queue(*state, p);
        for (int task = 0; task < 100 * p->per_second; task++) {
            assert_ok(p->add_first ? plim_workqueue_add(queue, NUMBER(task))
                                   : plim_workqueue_add_rate_limited(queue, NUMBER(task), NULL));
            assert_ok(plim_clock_advance(*state, SECOND / p->per_second));
            const char *key = NULL;
            for (size_t len = 0; plim_workqueue_try_get(queue, &key, &len) == 0;) {
                if (p->forget)
                    plim_workqueue_forget(queue, key, len);
                assert_ok(plim_workqueue_done(queue, key, len));
            }
        }
        struct plim_workqueue_stats stats;
        plim_workqueue_read_stats(queue, &stats, sizeof stats);
        if (labs((long)stats.waiting - (long)p->want_timers) > (long)p->want_timers / 100)
            fail_msg("%s: %zu pending timers, want %zu", p->name, stats.waiting, p->want_timers);
        assert_int_equal(stats.tracked, p->forget ? stats.waiting : 100 * (size_t)p->per_second);
        plim_workqueue_destroy(queue);
    }
}

static void keys_are_any_bytes_up_to_the_limit(void **state)
{
    static const char zeros[65536];
    static const size_t lengths[] = {0, 1, 2, 65535};
    struct plim_workqueue_options options = {.clock = *state};
    struct plim_workqueue *queue = NULL;
    assert_ok(plim_workqueue_create(&options, sizeof options, &queue));
    for (size_t i = 0; i < ARRAY_LEN(lengths); i++)
        assert_ok(plim_workqueue_add(queue, zeros, lengths[i]));
    assert_ok(plim_workqueue_add(queue, NULL, 0));
    assert_int_equal(plim_workqueue_add(queue, zeros, sizeof zeros), -ENAMETOOLONG);
    assert_int_equal(plim_workqueue_len(queue), ARRAY_LEN(lengths));

    for (size_t i = 0, len = 0; i < ARRAY_LEN(lengths); i++) {
        const char *key = NULL;
        assert_ok(plim_workqueue_get(queue, &key, &len));
        assert_int_equal(len, lengths[i]);
        assert_memory_equal(key, zeros, len + 1);
    }
    assert_int_equal(plim_workqueue_done(queue, zeros, sizeof zeros), -ENOENT);
    plim_workqueue_destroy(queue);
}

static void a_queue_that_is_shut_down_says_so_and_leaves_no_timer(void **state)
{
    struct plim_workqueue_options options = {.clock = *state};
    struct plim_workqueue *queue = NULL;
    assert_ok(plim_workqueue_create(&options, sizeof options, &queue));
    assert_ok(plim_workqueue_add_after(queue, TEXT("later"), SECOND));
    plim_workqueue_shut_down(queue);

    int64_t deadline_ns = 0;
    assert_false(plim_clock_next_deadline(*state, &deadline_ns));
    assert_int_equal(plim_workqueue_add(queue, TEXT("a")), -ESHUTDOWN);
    assert_int_equal(plim_workqueue_add_after(queue, TEXT("a"), 1), -ESHUTDOWN);
    assert_int_equal(plim_workqueue_add_rate_limited(queue, TEXT("a"), NULL), -ESHUTDOWN);
    assert_int_equal(plim_workqueue_wait_idle(queue, 1), -ESHUTDOWN);
    assert_int_equal(plim_workqueue_wait_idle(queue, 0), -EINVAL);
    plim_workqueue_destroy(queue);
}

static void callers_built_against_other_versions_are_understood(void **state)
{
    struct {
        struct plim_workqueue_options known;
        int64_t newer;
    } options = {.known = {.clock = *state}, .newer = 1};
    struct plim_workqueue *queue = NULL;
    assert_ok(plim_limiter_create_default(&options.known.limiter));
    assert_int_equal(plim_workqueue_create(&options.known, sizeof options, &queue), -E2BIG);
    options.known.limiter = NULL;
    options.newer = 0;
    assert_ok(plim_workqueue_create(&options.known, sizeof options, &queue));
    assert_ok(plim_workqueue_add(queue, TEXT("a")));

    struct plim_workqueue_stats stats = {.depth = 77};
    plim_workqueue_read_stats(queue, &stats, offsetof(struct plim_workqueue_stats, depth));
    assert_int_equal(stats.ready, 1);
    assert_int_equal(stats.depth, 77);
    plim_workqueue_destroy(queue);

    options.known.name = "";
    assert_int_equal(plim_workqueue_create(&options.known, sizeof options, &queue), -EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(it_agrees_with_the_model_even_when_allocations_fail),
        clock_test(volcanos_patterns_leave_as_many_timers_as_upstream),
        clock_test(keys_are_any_bytes_up_to_the_limit),
        clock_test(a_queue_that_is_shut_down_says_so_and_leaves_no_timer),
        clock_test(callers_built_against_other_versions_are_understood),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
