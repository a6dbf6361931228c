/* What the library allocates, when it gives that back, and what a failed create leaves behind. */
#include "queues/tests/support.h"

#include <plimsoll/fifo.h>
#include <plimsoll/limiter.h>
#include <plimsoll/schedqueue.h>
#include <plimsoll/sync.h>
#include <plimsoll/workqueue.h>

#define BURST 20000

/* Fails each allocation of a create in turn; each failure must leave nothing. */
#define CHECK_CREATE(type, ...)                                                                \
    do {                                                                                       \
        struct plim_##type *made = NULL;                                                       \
        size_t before = allocated_bytes();                                                     \
        size_t refusals = 0;                                                                   \
        int rc = 0;                                                                            \
        FAIL_EACH_ALLOCATION(true, rc, (__VA_ARGS__), refusals += left_nothing(made, before)); \
        assert_ok(rc);                                                                         \
        assert_true(refusals > 0);                                                             \
        plim_##type##_destroy(made);                                                           \
        plim_##type##_destroy(NULL);                                                           \
    } while (0)

static bool left_nothing(const void *made, size_t bytes_before)
{
    assert_null(made);
    assert_int_equal(allocated_bytes(), bytes_before);
    return true;
}

static enum plim_pre_enqueue_answer pass(void *context, const struct plim_pod *pod)
{
    (void)context;
    (void)pod;
    return PLIM_PRE_ENQUEUE_PASS;
}

static void observe(void *context, enum plim_workqueue_duration what, int64_t duration_ns)
{
    (void)context;
    (void)what;
    (void)duration_ns;
}

static int create_observed_workqueue(struct plim_workqueue **out)
{
    struct plim_workqueue_options options = {.observe = observe};
    int rc = plim_limiter_create_fast_slow(1, 2, 3, &options.limiter);
    return rc < 0 ? rc : plim_workqueue_create(&options, sizeof options, out);
}

static void a_create_that_runs_out_of_memory_leaves_nothing(void **state)
{
    struct plim_schedqueue_options options = {
        .registrations = &(struct plim_event_registration){"Node", PLIM_ACTION_ADD, 1},
        .registration_count = 1,
        .pre_enqueue = &(struct plim_pre_enqueue_plugin){.plugin = 1, .check = pass},
        .pre_enqueue_count = 1,
    };
    (void)state;
    CHECK_CREATE(clock, plim_clock_create_virtual(&made));
    CHECK_CREATE(clock, plim_clock_create_real(&made));
    CHECK_CREATE(mutex, plim_mutex_create("m", &made));
    CHECK_CREATE(rwlock, plim_rwlock_create("rw", &made));
    CHECK_CREATE(semaphore, plim_semaphore_create("s", 1, &made));
    CHECK_CREATE(limiter, plim_limiter_create_default(&made));
    CHECK_CREATE(workqueue, plim_workqueue_create(NULL, 0, &made));
    CHECK_CREATE(workqueue, create_observed_workqueue(&made));
    CHECK_CREATE(fifo, plim_fifo_create(NULL, 0, &made));
    CHECK_CREATE(schedqueue, plim_schedqueue_create(&options, sizeof options, &made));
}

/* One of each queue, so that a test can put the same load on all three. */
struct queues {
    struct plim_clock *clock;
    struct plim_workqueue *work;
    struct plim_fifo *fifo;
    struct plim_schedqueue *sched;
};

static struct queues create_queues(struct plim_clock *clock, bool keep_peak)
{
    struct queues queues = {.clock = clock};
    struct plim_workqueue_options work = {
        .clock = clock, .keep_peak_capacity = keep_peak, .observe = observe};
    struct plim_fifo_options fifo = {.keep_peak_capacity = keep_peak};
    struct plim_schedqueue_options sched = {.clock = clock, .keep_peak_capacity = keep_peak};
    assert_ok(plim_limiter_create_exponential(1, 1, &work.limiter));
    assert_ok(plim_workqueue_create(&work, sizeof work, &queues.work));
    assert_ok(plim_fifo_create(&fifo, sizeof fifo, &queues.fifo));
    assert_ok(plim_schedqueue_create(&sched, sizeof sched, &queues.sched));
    return queues;
}

static void destroy_queues(const struct queues *queues)
{
    plim_workqueue_destroy(queues->work);
    plim_fifo_destroy(queues->fifo);
    plim_schedqueue_destroy(queues->sched);
}

/* Four allocations for each key: one in each queue, and a count of failures. */
static void fill(const struct queues *queues, int count)
{
    static int next_key;
    for (int i = 0; i < count; i++, next_key++) {
        assert_ok(plim_workqueue_add_rate_limited(queues->work, NUMBER(next_key), NULL));
        assert_ok(plim_fifo_add(queues->fifo, NUMBER(next_key), NULL));
        assert_ok(plim_schedqueue_add(queues->sched, NUMBER(next_key), 0, NULL));
    }
}

static void drain(const struct queues *queues, int count)
{
    static const char *keys[BURST];
    assert_ok(plim_clock_advance(queues->clock, 1));
    for (int i = 0; i < count; i++) {
        size_t len = 0;
        void *value = NULL;
        const struct plim_pod *pod = NULL;
        assert_ok(plim_workqueue_try_get(queues->work, &keys[i], &len));
        assert_ok(plim_fifo_try_pop(queues->fifo, &value));
        assert_ok(plim_schedqueue_try_pop(queues->sched, &pod));
        plim_schedqueue_done(queues->sched, pod);
    }
    for (int i = 0; i < count; i++) {
        plim_workqueue_forget(queues->work, keys[i], sizeof(int));
        assert_ok(plim_workqueue_done(queues->work, keys[i], sizeof(int)));
    }
}

/* An allocator may round a block up differently each time, by a page at most. */
#define SLACK_BYTES ((size_t)9 * 4096)

static size_t bytes_kept_after_a_burst(struct plim_clock *clock, bool keep_peak)
{
    struct queues queues = create_queues(clock, keep_peak);
    size_t before = allocated_bytes();
    fill(&queues, BURST);
    drain(&queues, BURST);
    size_t after = allocated_bytes();
    destroy_queues(&queues);
    return after > before ? after - before : 0;
}

static void every_array_shrinks_after_a_burst_unless_told_not_to(void **state)
{
    /* Nine arrays, each of which had a pointer for every key. */
    assert_in_range(bytes_kept_after_a_burst(*state, false), 0, SLACK_BYTES);
    assert_true(bytes_kept_after_a_burst(*state, true) >= (size_t)9 * BURST * sizeof(void *));
}

static void never_fired(struct plim_timer *timer, void *context)
{
    (void)timer;
    (void)context;
    fail();
}

static void the_clock_shrinks_after_a_burst(void **state)
{
    static struct plim_timer *timers[BURST];
    size_t before = allocated_bytes();
    for (size_t i = 0; i < BURST; i++) {
        assert_ok(plim_timer_create(*state, never_fired, NULL, &timers[i]));
        plim_timer_arm(timers[i], SECOND);
    }
    for (size_t i = 0; i < BURST; i++)
        plim_timer_destroy(timers[i]);
    assert_in_range(allocated_bytes(), 0, before + SLACK_BYTES);
}

static void a_fifo_that_is_emptied_by_deletes_shrinks(void **state)
{
    struct plim_fifo *fifo = NULL;
    (void)state;
    assert_ok(plim_fifo_create(NULL, 0, &fifo));
    size_t before = allocated_bytes();
    for (int id = 0; id < BURST; id++)
        assert_ok(plim_fifo_add(fifo, NUMBER(id), NULL));
    for (int id = 0; id < BURST; id++)
        assert_true(plim_fifo_delete(fifo, NUMBER(id)));
    assert_in_range(allocated_bytes(), 0, before + SLACK_BYTES);
    plim_fifo_destroy(fifo);
}

static void destroyed_queues_leave_nothing_in_their_clock(void **state)
{
    size_t before = allocated_bytes();
    for (int i = 0; i < BURST / 4; i++) {
        struct queues queues = create_queues(*state, false);
        destroy_queues(&queues);
    }
    assert_int_equal(allocated_bytes(), before);
}

static void a_clock_that_gets_no_thread_leaves_nothing(void **state)
{
    pthread_attr_t usual;
    pthread_attr_t impossible;
    (void)state;
    assert_ok(pthread_getattr_default_np(&usual));
    assert_ok(pthread_attr_init(&impossible));
    assert_ok(pthread_attr_setstacksize(&impossible, SIZE_MAX / 2 + 1));
    assert_ok(pthread_setattr_default_np(&impossible));

    struct plim_workqueue *queue = NULL;
    int rc = plim_workqueue_create(NULL, 0, &queue);
    assert_ok(pthread_setattr_default_np(&usual));
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&impossible);
    assert_int_equal(rc, -EAGAIN);
}

/* The workqueue keeps one key's block for its next add, except under AddressSanitizer. */
#ifdef __SANITIZE_ADDRESS__
#define SPARE_BLOCKS 0
#else
#define SPARE_BLOCKS 1
#endif

static void a_steady_load_resizes_nothing(void **state)
{
    static const int depths[] = {0, 44, 120, 1020};
    for (size_t i = 0; i < ARRAY_LEN(depths); i++) {
        struct queues queues = create_queues(*state, false);
        fill(&queues, depths[i] + 20);
        drain(&queues, 20);
        fill(&queues, 20);
        drain(&queues, 20);
        size_t before = allocation_count();
        for (int round = 0; round < 100; round++) {
            fill(&queues, 20);
            drain(&queues, 20);
        }
        assert_int_equal(allocation_count() - before, (4 * 20 - SPARE_BLOCKS) * 100);
        destroy_queues(&queues);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(a_create_that_runs_out_of_memory_leaves_nothing),
        clock_test(every_array_shrinks_after_a_burst_unless_told_not_to),
        clock_test(the_clock_shrinks_after_a_burst),
        clock_test(a_fifo_that_is_emptied_by_deletes_shrinks),
        clock_test(destroyed_queues_leave_nothing_in_their_clock),
        clock_test(a_clock_that_gets_no_thread_leaves_nothing),
        clock_test(a_steady_load_resizes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
