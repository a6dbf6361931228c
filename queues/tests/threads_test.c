/*
 * Eight threads on each queue, and the real clock. Nothing here sleeps or depends on speed. Only
 * the main thread asserts, as cmocka requires; the others count what goes wrong.
 */
#include "queues/tests/support.h"

#include <plimsoll/fifo.h>
#include <plimsoll/limiter.h>
#include <plimsoll/schedqueue.h>
#include <plimsoll/sync.h>
#include <plimsoll/workqueue.h>
#include <semaphore.h>
#include <stdatomic.h>

#define PRODUCERS 4
#define WORKERS 4
#define KEYS 8000
#define HOT_KEYS 5

static struct shared {
    struct plim_clock *clock;
    struct plim_workqueue *work;
    struct plim_fifo *fifo;
    struct plim_schedqueue *sched;
    pthread_t workers[WORKERS];
    _Atomic int next_key;
    _Atomic int errors;
    /* Plain ints: the queue alone must keep two threads from touching one at once. */
    int served[KEYS];
    _Atomic int wanted[HOT_KEYS];
    int seen[HOT_KEYS];
} shared;

static void expect(bool condition)
{
    if (!condition)
        shared.errors++;
}

static bool take_key(int *id)
{
    *id = atomic_fetch_add_explicit(&shared.next_key, 1, memory_order_relaxed);
    return *id < KEYS;
}

static void start_threads(pthread_t *threads, size_t count, void *(*run)(void *))
{
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(run, NULL);
}

static void join_threads(const pthread_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_ok(pthread_join(threads[i], NULL));
    assert_int_equal(shared.errors, 0);
}

static void produce_all(void *(*produce)(void *), void *(*work)(void *))
{
    pthread_t producers[PRODUCERS];
    start_threads(shared.workers, WORKERS, work);
    start_threads(producers, PRODUCERS, produce);
    join_threads(producers, PRODUCERS);
}

static void assert_each_served(int times)
{
    for (int id = 0; id < KEYS; id++)
        assert_int_equal(shared.served[id], times);
}

static bool advance_to_next_deadline(void)
{
    int64_t deadline_ns = 0;
    if (!plim_clock_next_deadline(shared.clock, &deadline_ns))
        return false;
    int64_t delta_ns = deadline_ns - plim_clock_now_ns(shared.clock);
    assert_ok(plim_clock_advance(shared.clock, delta_ns > 0 ? delta_ns : 0));
    return true;
}

/* Each key is added once and retried once. A few hot keys, all negative, are added throughout. */
static void *produce_keys(void *unused)
{
    for (int id = 0; take_key(&id);) {
        int hot = -1 - id % HOT_KEYS;
        shared.wanted[id % HOT_KEYS]++;
        expect(plim_workqueue_add(shared.work, NUMBER(hot)) == 0);
        expect(plim_workqueue_add_after(shared.work, NUMBER(id), id % 3) == 0);
        expect(plim_clock_advance(shared.clock, 1) == 0);
    }
    return unused;
}

static void *work_on_keys(void *unused)
{
    const char *key = NULL;
    for (size_t len = 0; plim_workqueue_get(shared.work, &key, &len) == 0;) {
        int id = number_of(key);
        if (id < 0)
            shared.seen[-1 - id] = shared.wanted[-1 - id];
        else if (shared.served[id]++ == 0)
            expect(plim_workqueue_add_rate_limited(shared.work, key, len, NULL) == 0);
        else
            plim_workqueue_forget(shared.work, key, len);
        expect(plim_workqueue_done(shared.work, key, len) == 0);
    }
    return unused;
}

static void the_workqueue_loses_and_duplicates_nothing(void **state)
{
    struct plim_workqueue_options options = {.clock = *state};
    shared = (struct shared){.clock = *state};
    assert_ok(plim_limiter_create_exponential(2, 2, &options.limiter));
    assert_ok(plim_workqueue_create(&options, sizeof options, &shared.work));
    produce_all(produce_keys, work_on_keys);
    do
        assert_ok(plim_workqueue_wait_idle(shared.work, WORKERS));
    while (advance_to_next_deadline());

    assert_each_served(2);
    for (int i = 0; i < HOT_KEYS; i++)
        assert_int_equal(shared.seen[i], KEYS / HOT_KEYS);
    plim_workqueue_shut_down(shared.work);
    join_threads(shared.workers, WORKERS);
    plim_workqueue_destroy(shared.work);
}

static void count_served(void *context, void *value)
{
    (void)context;
    ++*(int *)value;
}

static void *produce_values(void *unused)
{
    for (int id = 0; take_key(&id);) {
        int key = id % 50;
        expect(plim_fifo_add(shared.fifo, NUMBER(key), &shared.served[id]) == 0);
        if (id % 3 == 0)
            plim_fifo_delete(shared.fifo, NUMBER(key));
    }
    return unused;
}

static void *work_on_values(void *unused)
{
    for (void *value = NULL; plim_fifo_pop(shared.fifo, &value) == 0;)
        count_served(NULL, value);
    return unused;
}

static void each_value_leaves_the_fifo_once(void **state)
{
    struct plim_fifo_options options = {.dangling_threshold = 3, .release = count_served};
    shared = (struct shared){.clock = *state};
    assert_ok(plim_fifo_create(&options, sizeof options, &shared.fifo));
    produce_all(produce_values, work_on_values);
    assert_ok(plim_fifo_wait_idle(shared.fifo, WORKERS));

    assert_each_served(1);
    plim_fifo_close(shared.fifo);
    join_threads(shared.workers, WORKERS);
    plim_fifo_destroy(shared.fifo);
}

static void *produce_pods(void *unused)
{
    for (int id = 0; take_key(&id);) {
        expect(plim_schedqueue_add(shared.sched, NUMBER(id), id % 7, &shared.served[id]) == 0);
        expect(plim_clock_advance(shared.clock, 10 * MILLISECOND) == 0);
        if (id % 40 == 0)
            expect(plim_schedqueue_move(shared.sched, "*", PLIM_ACTION_ALL) == 0);
    }
    return unused;
}

static void *work_on_pods(void *unused)
{
    for (const struct plim_pod *pod = NULL; plim_schedqueue_pop(shared.sched, &pod) == 0;) {
        count_served(NULL, pod->object);
        if (pod->attempts == 3)
            plim_schedqueue_done(shared.sched, pod);
        else
            expect(plim_schedqueue_add_unschedulable(shared.sched, pod, pod->attempts - 1,
                                                     pod->cycle) == 0);
    }
    return unused;
}

static void each_pod_gets_its_three_attempts_and_one_release(void **state)
{
    struct plim_schedqueue_options options = {
        .clock = *state, .log_in_flight_events = true, .release = count_served};
    shared = (struct shared){.clock = *state};
    assert_ok(plim_schedqueue_create(&options, sizeof options, &shared.sched));
    produce_all(produce_pods, work_on_pods);
    do
        assert_ok(plim_schedqueue_wait_idle(shared.sched, WORKERS));
    while (advance_to_next_deadline());

    assert_each_served(4);
    plim_schedqueue_close(shared.sched);
    join_threads(shared.workers, WORKERS);
    plim_schedqueue_destroy(shared.sched);
}

static void *shut_down_with_drain(void *unused)
{
    plim_workqueue_shut_down_with_drain(shared.work);
    shared.seen[0] = shared.served[0];
    return unused;
}

static void a_drain_waits_for_done_or_for_a_plain_shutdown(void **state)
{
    for (int by_done = 0; by_done <= 1; by_done++) {
        struct plim_workqueue_options options = {.clock = *state};
        const char *key = NULL;
        size_t len = 0;
        shared = (struct shared){.clock = *state};
        assert_ok(plim_workqueue_create(&options, sizeof options, &shared.work));
        assert_ok(plim_workqueue_add(shared.work, TEXT("held")));
        assert_ok(plim_workqueue_get(shared.work, &key, &len));

        pthread_t drainer = start_thread(shut_down_with_drain, NULL);
        assert_int_equal(plim_workqueue_get(shared.work, &key, &len), -ESHUTDOWN);
        shared.served[0] = 1;
        if (by_done)
            assert_ok(plim_workqueue_done(shared.work, TEXT("held")));
        else
            plim_workqueue_shut_down(shared.work);
        join_threads(&drainer, 1);
        assert_int_equal(shared.seen[0], 1);
        plim_workqueue_destroy(shared.work);
    }
}

static void delays_run_out_by_themselves_on_the_real_clock(void **state)
{
    struct plim_workqueue_options work = {0};
    struct plim_schedqueue_options sched = {.initial_backoff_ns = MILLISECOND,
                                            .backoff_flush_period_ns = MILLISECOND};
    (void)state;
    assert_ok(plim_clock_create_real(&work.clock));
    assert_ok(plim_workqueue_create(&work, sizeof work, &shared.work));
    assert_ok(plim_schedqueue_create(&sched, sizeof sched, &shared.sched));

    const char *key = NULL;
    size_t len = 0;
    int64_t start_ns = plim_clock_now_ns(work.clock);
    assert_ok(plim_workqueue_add_after(shared.work, TEXT("never"), INT64_MAX));
    assert_ok(plim_workqueue_add_after(shared.work, TEXT("soon"), 5 * MILLISECOND));
    assert_ok(plim_workqueue_get(shared.work, &key, &len));
    assert_string_equal(key, "soon");
    assert_true(plim_clock_now_ns(work.clock) - start_ns >= 5 * MILLISECOND);

    const struct plim_pod *pod = NULL;
    assert_ok(plim_schedqueue_add(shared.sched, TEXT("pod"), 0, NULL));
    assert_ok(plim_schedqueue_pop(shared.sched, &pod));
    assert_ok(plim_schedqueue_add_unschedulable(shared.sched, pod, 0, pod->cycle));
    assert_ok(plim_schedqueue_pop(shared.sched, &pod));
    assert_int_equal(pod->attempts, 2);

    plim_schedqueue_destroy(shared.sched);
    plim_workqueue_destroy(shared.work);
    plim_clock_destroy(work.clock);
}

static void fire_for_ever(struct plim_timer *timer, void *fired)
{
    if (shared.served[0]++ == 0)
        sem_post(fired);
    plim_timer_arm(timer, 0);
}

static void destroy_ends_a_timer_that_is_firing(void **state)
{
    struct plim_clock *clock = NULL;
    sem_t fired;
    (void)state;
    assert_ok(sem_init(&fired, 0, 0));
    assert_ok(plim_clock_create_real(&clock));
    for (int round = 0; round < 20; round++) {
        struct plim_timer *timer = NULL;
        int64_t deadline_ns = 0;
        shared.served[0] = 0;
        assert_ok(plim_timer_create(clock, fire_for_ever, &fired, &timer));
        plim_timer_arm(timer, 0);
        assert_ok(sem_wait(&fired));
        plim_timer_destroy(timer);
        assert_false(plim_clock_next_deadline(clock, &deadline_ns));
    }
    plim_clock_destroy(clock);
    sem_destroy(&fired);
}

static struct {
    struct plim_mutex *mutex;
    struct plim_rwlock *rwlock;
    struct plim_semaphore *semaphore;
    struct plim_limiter *limiter;
} locks;

static void *count_under_each_lock(void *unused)
{
    for (int id = 0; take_key(&id);) {
        plim_mutex_lock(locks.mutex);
        shared.seen[0]++;
        plim_mutex_unlock(locks.mutex);

        plim_semaphore_acquire(locks.semaphore);
        shared.seen[1]++;
        plim_semaphore_release(locks.semaphore);

        plim_rwlock_write_lock(locks.rwlock);
        shared.seen[2]++;
        shared.seen[3]++;
        plim_rwlock_unlock(locks.rwlock);
        plim_rwlock_read_lock(locks.rwlock);
        expect(shared.seen[2] == shared.seen[3]);
        plim_rwlock_unlock(locks.rwlock);

        int64_t delay_ns = 0;
        expect(plim_limiter_when(locks.limiter, TEXT("key"), id, &delay_ns) == 0);
    }
    return unused;
}

static void the_locks_and_a_shared_limiter_lose_no_count(void **state)
{
    shared = (struct shared){.clock = *state};
    assert_ok(plim_mutex_create("mutex", &locks.mutex));
    assert_ok(plim_rwlock_create("rwlock", &locks.rwlock));
    assert_ok(plim_semaphore_create("semaphore", 1, &locks.semaphore));
    assert_ok(plim_limiter_create_default(&locks.limiter));
    produce_all(count_under_each_lock, count_under_each_lock);
    join_threads(shared.workers, WORKERS);

    for (int i = 0; i < 4; i++)
        assert_int_equal(shared.seen[i], KEYS);
    assert_int_equal(plim_limiter_num_requeues(locks.limiter, TEXT("key")), KEYS);
    plim_mutex_destroy(locks.mutex);
    plim_rwlock_destroy(locks.rwlock);
    plim_semaphore_destroy(locks.semaphore);
    plim_limiter_destroy(locks.limiter);
}

static void *count_timeouts(void *unused)
{
    const char *key = NULL;
    size_t len = 0;
    for (int rc; (rc = plim_workqueue_timed_get(shared.work, SECOND, &key, &len)) != -ESHUTDOWN;) {
        expect(rc == -ETIMEDOUT || (rc == 0 && plim_workqueue_done(shared.work, key, len) == 0));
        shared.wanted[rc == 0]++;
    }
    return unused;
}

static void a_worker_whose_get_timed_out_is_not_at_rest(void **state)
{
    struct plim_workqueue_options options = {.clock = *state};
    shared = (struct shared){0};
    assert_ok(plim_workqueue_create(&options, sizeof options, &shared.work));
    start_threads(shared.workers, WORKERS, count_timeouts);
    assert_ok(plim_workqueue_wait_idle(shared.work, WORKERS));
    for (int half_seconds = 1; half_seconds <= 100; half_seconds++) {
        assert_ok(plim_clock_advance(*state, SECOND / 2));
        assert_ok(plim_workqueue_wait_idle(shared.work, WORKERS));
        assert_int_equal(shared.wanted[0], half_seconds / 2 * WORKERS);
    }
    assert_ok(plim_workqueue_add(shared.work, TEXT("key")));
    assert_ok(plim_workqueue_wait_idle(shared.work, WORKERS));
    assert_int_equal(shared.wanted[1], 1);
    plim_workqueue_shut_down(shared.work);
    join_threads(shared.workers, WORKERS);
    assert_false(plim_clock_next_deadline(*state, &(int64_t){0}));
    plim_workqueue_destroy(shared.work);
}

static void a_get_times_out_by_itself_on_the_real_clock(void **state)
{
    struct plim_workqueue *queue = NULL;
    const char *key = NULL;
    size_t len = 0;
    (void)state;
    assert_ok(plim_workqueue_create(NULL, 0, &queue));
    for (int64_t timeout_ns = -1; timeout_ns < MILLISECOND; timeout_ns = 2 * timeout_ns + 2)
        assert_int_equal(plim_workqueue_timed_get(queue, timeout_ns, &key, &len), -ETIMEDOUT);
    assert_ok(plim_workqueue_add_after(queue, TEXT("key"), MILLISECOND));
    assert_ok(plim_workqueue_timed_get(queue, INT64_MAX, &key, &len));
    assert_string_equal(key, "key");
    plim_workqueue_destroy(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(the_workqueue_loses_and_duplicates_nothing),
        clock_test(each_value_leaves_the_fifo_once),
        clock_test(each_pod_gets_its_three_attempts_and_one_release),
        clock_test(a_drain_waits_for_done_or_for_a_plain_shutdown),
        clock_test(delays_run_out_by_themselves_on_the_real_clock),
        clock_test(a_worker_whose_get_timed_out_is_not_at_rest),
        clock_test(a_get_times_out_by_itself_on_the_real_clock),
        clock_test(destroy_ends_a_timer_that_is_firing),
        clock_test(the_locks_and_a_shared_limiter_lose_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
