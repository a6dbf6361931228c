/* The instrumented library, as shipped, reporting to a table that stands in for the probe's. */
#include "queues/src/hooks.h"
#include "queues/tests/support.h"

#include <plimsoll/fifo.h>
#include <plimsoll/schedqueue.h>
#include <plimsoll/sync.h>
#include <plimsoll/workqueue.h>
#include <semaphore.h>
#include <stdio.h>

#define MAX_NAMES 32
#define MAX_TIMERS 32

/* Gauges and locks alike. */
static struct named {
    char name[128];
    char holder[128];
    _Atomic int64_t level;
    enum plim_lock_kind kind;
    _Atomic int waits, acquisitions, releases;
} names[MAX_NAMES];

static bool timer_is_pending[MAX_TIMERS];
static uint32_t timers_armed;
static sem_t someone_waits;

static struct named *named(const char *name)
{
    struct named *entry = names;
    while (entry->name[0] != '\0' && strcmp(entry->name, name) != 0)
        entry++;
    assert_true(entry < names + MAX_NAMES - 1);
    snprintf(entry->name, sizeof entry->name, "%s", name);
    return entry;
}

static _Atomic int64_t *gauge(const char *name, const char *holder)
{
    struct named *entry = named(name);
    snprintf(entry->holder, sizeof entry->holder, "%s", holder);
    return &entry->level;
}

static uint32_t timer_armed(void)
{
    assert_true(timers_armed < MAX_TIMERS);
    timer_is_pending[timers_armed] = true;
    return timers_armed++;
}

static void timer_ended(uint32_t token)
{
    assert_true(token < MAX_TIMERS && timer_is_pending[token]);
    timer_is_pending[token] = false;
}

static int pending_timers(void)
{
    int count = 0;
    for (size_t i = 0; i < MAX_TIMERS; i++)
        count += timer_is_pending[i];
    return count;
}

static uint32_t lock_named(const char *name, enum plim_lock_kind kind)
{
    named(name)->kind = kind;
    return (uint32_t)(named(name) - names);
}

static void lock_waiting(uint32_t id, uintptr_t address)
{
    (void)address;
    names[id].waits++;
    sem_post(&someone_waits);
}

static void lock_acquired(uint32_t id, uintptr_t address)
{
    (void)address;
    names[id].acquisitions++;
}

static void lock_released(uint32_t id, uintptr_t address)
{
    (void)address;
    names[id].releases++;
}

__attribute__((visibility("default"))) const struct plim_hooks PLIM_HOOKS_SYMBOL = {
    gauge, timer_armed, timer_ended, lock_named, lock_waiting, lock_acquired, lock_released,
};

static int setup(void **state)
{
    memset(names, 0, sizeof names);
    timers_armed = 0;
    sem_init(&someone_waits, 0, 0);
    return clock_setup(state);
}

static int teardown(void **state)
{
    clock_teardown(state);
    sem_destroy(&someone_waits);
    assert_int_equal(pending_timers(), 0);
    for (size_t i = 0; i < MAX_NAMES; i++) {
        assert_int_equal(names[i].level, 0);
        assert_int_equal(names[i].acquisitions, names[i].releases);
    }
    return 0;
}

static void assert_gauge(const char *name, int64_t level)
{
    if (named(name)->holder[0] == '\0' || named(name)->level != level)
        fail_msg("gauge %s is missing or is not %d", name, (int)level);
}

static void each_waiting_key_is_one_timer_and_queues_of_one_name_add_up(void **state)
{
    struct plim_workqueue_options options = {.name = "tasks", .clock = *state};
    struct plim_workqueue *queues[2];
    for (int i = 0; i < 2; i++) {
        const char *key = NULL;
        size_t len = 0;
        assert_ok(plim_workqueue_create(&options, sizeof options, &queues[i]));
        assert_ok(plim_workqueue_add_after(queues[i], TEXT("late"), 2 * SECOND));
        assert_ok(plim_workqueue_add_after(queues[i], TEXT("late"), SECOND));
        assert_ok(plim_workqueue_add_rate_limited(queues[i], TEXT("failed"), NULL));
        assert_ok(plim_workqueue_add(queues[i], TEXT("held")));
        assert_ok(plim_workqueue_get(queues[i], &key, &len));
    }
    assert_int_equal(pending_timers(), 4);
    assert_gauge("tasks.waiting", 4);
    assert_gauge("tasks.processing", 2);
    assert_string_equal(named("tasks.processing")->holder, "the processing set of workqueue tasks");

    assert_ok(plim_clock_advance(*state, SECOND / 2));
    assert_int_equal(pending_timers(), 2);
    assert_int_equal(timers_armed, 4);
    assert_gauge("tasks.ready", 2);
    assert_gauge("tasks.failures", 2);
    plim_workqueue_forget(queues[0], TEXT("failed"));
    assert_gauge("tasks.failures", 1);
    plim_workqueue_destroy(queues[0]);
    assert_gauge("tasks.waiting", 1);
    plim_workqueue_destroy(queues[1]);
}

static void the_fifo_shows_its_dangling_slots(void **state)
{
    struct plim_fifo *fifo = NULL;
    (void)state;
    assert_ok(plim_fifo_create(NULL, 0, &fifo));
    assert_ok(plim_fifo_add(fifo, TEXT("a"), NULL));
    assert_ok(plim_fifo_add(fifo, TEXT("b"), NULL));
    assert_true(plim_fifo_delete(fifo, TEXT("a")));
    assert_gauge("fifo.slots", 2);
    assert_gauge("fifo.items", 1);
    plim_fifo_destroy(fifo);
}

static enum plim_pre_enqueue_answer gate_negative(void *context, const struct plim_pod *pod)
{
    (void)context;
    return pod->priority < 0 ? PLIM_PRE_ENQUEUE_GATE : PLIM_PRE_ENQUEUE_PASS;
}

static void each_place_of_a_pod_has_a_gauge_and_backoff_is_a_timer(void **state)
{
    struct plim_schedqueue_options options = {
        .name = "pods",
        .clock = *state,
        .pre_enqueue = &(struct plim_pre_enqueue_plugin){.plugin = 2, .check = gate_negative},
        .pre_enqueue_count = 1,
        .log_in_flight_events = true,
    };
    struct plim_schedqueue *queue = NULL;
    const struct plim_pod *pod = NULL;
    assert_ok(plim_schedqueue_create(&options, sizeof options, &queue));
    for (int id = 0; id < 15; id++)
        assert_ok(plim_schedqueue_add(queue, NUMBER(id), id - 1, NULL));
    for (int i = 0; i < 9; i++) {
        assert_ok(plim_schedqueue_pop(queue, &pod));
        if (i < 5)
            assert_ok(plim_schedqueue_add_unschedulable(queue, pod, i < 3, pod->cycle));
    }
    assert_gauge("pods.gated", 1);
    assert_gauge("pods.backoff", 2);
    assert_gauge("pods.unschedulable", 3);
    assert_gauge("pods.in_flight", 4);
    assert_gauge("pods.active", 5);
    assert_int_equal(pending_timers(), 2);

    assert_ok(plim_schedqueue_move(queue, "*", PLIM_ACTION_ALL));
    assert_gauge("pods.event_log", 5);
    assert_int_equal(pending_timers(), 5);
    plim_schedqueue_destroy(queue);
}

static void destroy_itself(struct plim_timer *timer, void *context)
{
    (void)context;
    plim_timer_destroy(timer);
}

static void a_timer_is_pending_from_arm_until_it_fires_or_is_cancelled(void **state)
{
    struct plim_timer *timers[3];
    for (int i = 0; i < 3; i++) {
        assert_ok(plim_timer_create(*state, destroy_itself, NULL, &timers[i]));
        assert_int_equal(pending_timers(), i);
        plim_timer_arm(timers[i], SECOND);
    }
    plim_timer_arm(timers[0], 1);
    assert_int_equal(pending_timers(), 3);
    assert_ok(plim_clock_advance(*state, 1));
    assert_true(plim_timer_cancel(timers[1]));
    assert_int_equal(pending_timers(), 1); /* the last goes with the clock */
    plim_timer_destroy(timers[1]);
}

static void *use_mutex(void *mutex)
{
    plim_mutex_lock(mutex);
    plim_mutex_unlock(mutex);
    return NULL;
}

static void *read_rwlock(void *lock)
{
    plim_rwlock_read_lock(lock);
    plim_rwlock_unlock(lock);
    return NULL;
}

static void *write_rwlock(void *lock)
{
    plim_rwlock_write_lock(lock);
    plim_rwlock_unlock(lock);
    return NULL;
}

static void *use_semaphore(void *semaphore)
{
    plim_semaphore_acquire(semaphore);
    plim_semaphore_release(semaphore);
    return NULL;
}

static pthread_t start_waiter(void *(*use)(void *), void *lock)
{
    pthread_t thread = start_thread(use, lock);
    assert_ok(sem_wait(&someone_waits));
    return thread;
}

static void assert_lock(const char *name, enum plim_lock_kind kind, int waits, int acquisitions)
{
    assert_int_equal(named(name)->kind, kind);
    assert_int_equal(named(name)->waits, waits);
    assert_int_equal(named(name)->acquisitions, acquisitions);
}

static void only_a_lock_that_is_taken_reports_a_wait(void **state)
{
    struct plim_mutex *mutex = NULL;
    struct plim_rwlock *rwlock = NULL;
    struct plim_semaphore *semaphore = NULL;
    (void)state;
    assert_int_equal(plim_mutex_create(NULL, &mutex), -EINVAL);
    assert_int_equal(plim_semaphore_create("s", UINT32_MAX, &semaphore), -EINVAL);
    assert_ok(plim_mutex_create("m", &mutex));
    assert_ok(plim_rwlock_create("rw", &rwlock));
    assert_ok(plim_semaphore_create("s", 2, &semaphore));

    plim_mutex_lock(mutex);
    plim_rwlock_write_lock(rwlock);
    plim_semaphore_acquire(semaphore);
    plim_semaphore_acquire(semaphore);
    pthread_t waiters[] = {start_waiter(use_mutex, mutex), start_waiter(read_rwlock, rwlock),
                           start_waiter(write_rwlock, rwlock),
                           start_waiter(use_semaphore, semaphore)};
    plim_mutex_unlock(mutex);
    plim_rwlock_unlock(rwlock);
    plim_semaphore_release(semaphore);
    plim_semaphore_release(semaphore);
    for (size_t i = 0; i < ARRAY_LEN(waiters); i++)
        assert_ok(pthread_join(waiters[i], NULL));

    assert_lock("m", PLIM_LOCK_MUTEX, 1, 2);
    assert_lock("rw", PLIM_LOCK_RWLOCK, 2, 3);
    assert_lock("s", PLIM_LOCK_SEMAPHORE, 1, 3);
    plim_mutex_destroy(mutex);
    plim_rwlock_destroy(rwlock);
    plim_semaphore_destroy(semaphore);
}

static void *pop_until_closed(void *fifo)
{
    for (void *value = NULL; plim_fifo_pop(fifo, &value) == 0;)
        continue;
    return NULL;
}

static void waiting_for_work_is_a_release_and_an_acquisition(void **state)
{
    struct plim_fifo *fifo = NULL;
    (void)state;
    assert_ok(plim_fifo_create(NULL, 0, &fifo));
    pthread_t worker = start_thread(pop_until_closed, fifo);
    assert_ok(plim_fifo_wait_idle(fifo, 1));
    plim_fifo_close(fifo);
    assert_ok(pthread_join(worker, NULL));
    /* One for each of the three calls, and one more when the worker woke. */
    assert_true(named("fifo")->acquisitions >= 4);
    plim_fifo_destroy(fifo);
}

#define hooks_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        hooks_test(each_waiting_key_is_one_timer_and_queues_of_one_name_add_up),
        hooks_test(the_fifo_shows_its_dangling_slots),
        hooks_test(each_place_of_a_pod_has_a_gauge_and_backoff_is_a_timer),
        hooks_test(a_timer_is_pending_from_arm_until_it_fires_or_is_cancelled),
        hooks_test(only_a_lock_that_is_taken_reports_a_wait),
        hooks_test(waiting_for_work_is_a_release_and_an_acquisition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
