/*
 * A clock is a heap of timers and whoever fires them: its own thread, or the caller of advance.
 * The heap has room for every timer that exists, armed or not, which is why arming cannot fail.
 */
#include <plimsoll/clock.h>

#include "queues/src/base.h"
#include "queues/src/instrument.h"
#include "queues/src/timer.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>

struct plim_clock {
    bool real;
    pthread_t thread;            /* of a real clock */
    _Atomic int64_t virtual_ns;  /* of a virtual clock */
    _Atomic int64_t earliest_ns; /* the first deadline or INT64_MAX; written under the lock */

    pthread_mutex_t mutex; /* guards the rest; taken after a queue's lock, never before */
    pthread_cond_t wake;   /* the thread has an earlier deadline, or must stop */
    pthread_cond_t fired;  /* a timer's function has returned */
    struct plim_heap heap;
    size_t timer_count;
    const struct plim_timer *firing; /* may be freed by its own function: only ever compared */
    pthread_t firing_thread;
    bool stopping;
};

int64_t plim_monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * PLIM_SECOND_NS + now.tv_nsec;
}

int64_t plim_clock_now_ns(const struct plim_clock *clock)
{
    return clock->real ? plim_monotonic_ns() : atomic_load(&clock->virtual_ns);
}

static struct plim_timer *timer_of(struct plim_heap_node *node)
{
    return PLIM_CONTAINER_OF(node, struct plim_timer, node);
}

static void publish_earliest(struct plim_clock *clock)
{
    const struct plim_heap_node *first = plim_heap_first(&clock->heap);
    atomic_store_explicit(&clock->earliest_ns, first != NULL ? first->key : INT64_MAX,
                          memory_order_release);
}

static bool disarm(struct plim_clock *clock, struct plim_timer *timer)
{
    if (!timer->pending)
        return false;
    timer->pending = false;
    plim_heap_remove(&clock->heap, &timer->node);
    publish_earliest(clock);
    if (timer->standalone)
        plim_pending_end(&timer->node);
    return true;
}

static bool firing_elsewhere(const struct plim_clock *clock)
{
    return clock->firing != NULL && !pthread_equal(clock->firing_thread, pthread_self());
}

/* Called with the lock, which it drops around the timer's function. */
static void fire_timer(struct plim_clock *clock, struct plim_timer *timer)
{
    disarm(clock, timer);
    clock->firing = timer;
    clock->firing_thread = pthread_self();
    pthread_mutex_unlock(&clock->mutex);
    timer->fire(timer, timer->context);
    pthread_mutex_lock(&clock->mutex);
    clock->firing = NULL;
    pthread_cond_broadcast(&clock->fired);
}

static void *run_real_clock(void *argument)
{
    struct plim_clock *clock = argument;
    int64_t now_ns = 0;

    pthread_mutex_lock(&clock->mutex);
    while (!clock->stopping) {
        struct plim_heap_node *first = plim_heap_first(&clock->heap);
        if (first != NULL && first->key > now_ns)
            now_ns = plim_monotonic_ns();

        if (first == NULL) {
            pthread_cond_wait(&clock->wake, &clock->mutex);
        } else if (first->key <= now_ns) {
            fire_timer(clock, timer_of(first));
        } else {
            struct timespec until = {first->key / PLIM_SECOND_NS, first->key % PLIM_SECOND_NS};
            pthread_cond_timedwait(&clock->wake, &clock->mutex, &until);
        }
    }
    pthread_mutex_unlock(&clock->mutex);
    return NULL;
}

int plim_clock_create_virtual(struct plim_clock **out)
{
    struct plim_clock *clock = calloc(1, sizeof *clock);
    if (clock == NULL)
        return -ENOMEM;

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&clock->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_cond_init(&clock->fired, NULL);
    pthread_mutex_init(&clock->mutex, NULL);
    atomic_init(&clock->earliest_ns, INT64_MAX);

    if (plim_heap_init(&clock->heap, false) < 0) {
        plim_clock_destroy(clock);
        return -ENOMEM;
    }
    *out = clock;
    return 0;
}

/* The thread blocks signals that are sent to the process: the program's own threads want them. */
static int start_thread(struct plim_clock *clock)
{
    static const int outside[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGCHLD, SIGWINCH};
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < sizeof outside / sizeof *outside; i++)
        sigaddset(&blocked, outside[i]);

    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int error = pthread_create(&clock->thread, NULL, run_real_clock, clock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0)
        pthread_setname_np(clock->thread, "plim-clock");
    return -error;
}

int plim_clock_create_real(struct plim_clock **out)
{
    struct plim_clock *clock = NULL;
    int rc = plim_clock_create_virtual(&clock);
    if (rc == 0)
        rc = start_thread(clock);
    if (rc != 0) {
        plim_clock_destroy(clock);
        return rc;
    }
    clock->real = true;
    *out = clock;
    return 0;
}

static void stop_thread(struct plim_clock *clock)
{
    pthread_mutex_lock(&clock->mutex);
    clock->stopping = true;
    pthread_cond_signal(&clock->wake);
    pthread_mutex_unlock(&clock->mutex);
    pthread_join(clock->thread, NULL);
}

void plim_clock_destroy(struct plim_clock *clock)
{
    if (clock == NULL)
        return;
    if (clock->real)
        stop_thread(clock);
    for (size_t i = 0; i < clock->heap.count; i++) {
        struct plim_timer *timer = timer_of(clock->heap.nodes[i]);
        if (timer->standalone) {
            plim_pending_end(&timer->node);
            free(timer);
        }
    }
    plim_heap_fini(&clock->heap);
    pthread_cond_destroy(&clock->wake);
    pthread_cond_destroy(&clock->fired);
    pthread_mutex_destroy(&clock->mutex);
    free(clock);
}

static void fire_due_timers(struct plim_clock *clock)
{
    pthread_mutex_lock(&clock->mutex);
    while (firing_elsewhere(clock))
        pthread_cond_wait(&clock->fired, &clock->mutex);
    /* A timer that advances the clock leaves the firing to the loop that is calling it. */
    while (clock->firing == NULL) {
        struct plim_heap_node *due = plim_heap_due(&clock->heap, atomic_load(&clock->virtual_ns));
        if (due == NULL)
            break;
        fire_timer(clock, timer_of(due));
    }
    pthread_mutex_unlock(&clock->mutex);
}

int plim_clock_advance(struct plim_clock *clock, int64_t delta_ns)
{
    if (clock->real)
        return -ENOTSUP;
    if (delta_ns < 0)
        return -EINVAL;

    int64_t before_ns = atomic_load(&clock->virtual_ns);
    do {
        if (delta_ns >= INT64_MAX - before_ns)
            return -EOVERFLOW;
    } while (!atomic_compare_exchange_weak(&clock->virtual_ns, &before_ns, before_ns + delta_ns));

    if (atomic_load(&clock->earliest_ns) <= before_ns + delta_ns)
        fire_due_timers(clock);
    return 0;
}

bool plim_clock_next_deadline(struct plim_clock *clock, int64_t *deadline_ns)
{
    pthread_mutex_lock(&clock->mutex);
    const struct plim_heap_node *first = plim_heap_first(&clock->heap);
    if (first != NULL)
        *deadline_ns = first->key;
    pthread_mutex_unlock(&clock->mutex);
    return first != NULL;
}

int plim_timer_init(struct plim_timer *timer, struct plim_clock *clock, plim_timer_fn *fire,
                    void *context)
{
    pthread_mutex_lock(&clock->mutex);
    int rc = plim_heap_reserve(&clock->heap, clock->timer_count + 1);
    if (rc == 0) {
        clock->timer_count++;
        *timer = (struct plim_timer){.clock = clock, .fire = fire, .context = context};
    }
    pthread_mutex_unlock(&clock->mutex);
    return rc;
}

void plim_timer_fini(struct plim_timer *timer)
{
    struct plim_clock *clock = timer->clock;
    if (clock == NULL)
        return;

    pthread_mutex_lock(&clock->mutex);
    timer->ending = true;
    disarm(clock, timer);
    while (clock->firing == timer && firing_elsewhere(clock))
        pthread_cond_wait(&clock->fired, &clock->mutex);
    clock->timer_count--;
    plim_heap_trim(&clock->heap, clock->timer_count);
    pthread_mutex_unlock(&clock->mutex);
}

int plim_timer_create(struct plim_clock *clock, plim_timer_fn *fire, void *context,
                      struct plim_timer **out)
{
    if (clock == NULL || fire == NULL)
        return -EINVAL;
    struct plim_timer *timer = malloc(sizeof *timer);
    if (timer == NULL || plim_timer_init(timer, clock, fire, context) < 0) {
        free(timer);
        return -ENOMEM;
    }
    timer->standalone = true;
    *out = timer;
    return 0;
}

void plim_timer_destroy(struct plim_timer *timer)
{
    if (timer == NULL)
        return;
    plim_timer_fini(timer);
    free(timer);
}

static void arm(struct plim_clock *clock, struct plim_timer *timer, int64_t deadline_ns)
{
    disarm(clock, timer);
    timer->pending = true;
    plim_heap_push(&clock->heap, &timer->node, deadline_ns);
    if (timer->standalone)
        plim_pending_begin(&timer->node);
    if (plim_heap_first(&clock->heap) == &timer->node) {
        publish_earliest(clock);
        pthread_cond_signal(&clock->wake);
    }
}

void plim_timer_arm_at(struct plim_timer *timer, int64_t deadline_ns)
{
    struct plim_clock *clock = timer->clock;
    pthread_mutex_lock(&clock->mutex);
    if (!timer->ending)
        arm(clock, timer, deadline_ns);
    pthread_mutex_unlock(&clock->mutex);
}

void plim_timer_arm(struct plim_timer *timer, int64_t delay_ns)
{
    int64_t now_ns = plim_clock_now_ns(timer->clock);
    plim_timer_arm_at(timer, delay_ns > 0 ? plim_saturating_add(now_ns, delay_ns) : now_ns);
}

bool plim_timer_cancel(struct plim_timer *timer)
{
    struct plim_clock *clock = timer->clock;
    pthread_mutex_lock(&clock->mutex);
    bool was_pending = disarm(clock, timer);
    pthread_mutex_unlock(&clock->mutex);
    return was_pending;
}
