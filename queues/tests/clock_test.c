/* Timers on a virtual clock. threads_test.c has the real one. */
#include "queues/tests/support.h"

#define TIMERS 300

static struct {
    int ids[TIMERS];
    int count;
} fired;

static void note(struct plim_timer *timer, void *context)
{
    (void)timer;
    fired.ids[fired.count++] = *(const int *)context;
}

/* The model: each timer's deadline or -1, and when it was armed. */
struct slot {
    struct plim_timer *timer;
    int64_t deadline_ns;
    int id;
    int armed_at_step;
};

static struct slot *earliest(struct slot *slots)
{
    struct slot *best = NULL;
    for (struct slot *slot = slots; slot < slots + TIMERS; slot++) {
        if (slot->deadline_ns >= 0 &&
            (best == NULL || slot->deadline_ns < best->deadline_ns ||
             (slot->deadline_ns == best->deadline_ns && slot->armed_at_step < best->armed_at_step)))
            best = slot;
    }
    return best;
}

static void advance_and_compare(struct plim_clock *clock, struct slot *slots, int64_t delta_ns)
{
    fired.count = 0;
    assert_ok(plim_clock_advance(clock, delta_ns));
    int count = 0;
    struct slot *next = earliest(slots);
    for (; next != NULL && next->deadline_ns <= plim_clock_now_ns(clock); next = earliest(slots)) {
        assert_int_equal(fired.ids[count++], next->id);
        next->deadline_ns = -1;
    }
    assert_int_equal(fired.count, count);

    int64_t deadline_ns = -1;
    assert_int_equal(plim_clock_next_deadline(clock, &deadline_ns), next != NULL);
    assert_int_equal(deadline_ns, next != NULL ? next->deadline_ns : -1);
}

static void timers_fire_by_deadline_then_in_the_order_armed(void **state)
{
    struct slot slots[TIMERS];
    for (int i = 0, rc = 0; i < TIMERS; i++) {
        slots[i] = (struct slot){.id = i, .deadline_ns = -1};
        FAIL_EACH_ALLOCATION(true, rc,
                             plim_timer_create(*state, note, &slots[i].id, &slots[i].timer),
                             assert_null(slots[i].timer));
        assert_ok(rc);
    }
    uint64_t seed = 1;
    for (int step = 0; step < 30000; step++) {
        struct slot *slot = &slots[random_below(&seed, TIMERS)];
        int choice = random_below(&seed, 20);
        if (choice == 0) {
            advance_and_compare(*state, slots, random_below(&seed, 4));
        } else if (choice < 4) {
            assert_int_equal(plim_timer_cancel(slot->timer), slot->deadline_ns >= 0);
            slot->deadline_ns = -1;
        } else {
            int delay_ns = random_below(&seed, 40) - 2;
            plim_timer_arm(slot->timer, delay_ns);
            slot->deadline_ns = plim_clock_now_ns(*state) + (delay_ns > 0 ? delay_ns : 0);
            slot->armed_at_step = step;
        }
    }
    for (int i = 0; i < TIMERS; i++)
        plim_timer_destroy(slots[i].timer);
}

static void a_saturated_deadline_never_comes_and_goes_with_the_clock(void **state)
{
    static int id;
    struct plim_timer *timer = NULL;
    fired.count = 0;
    assert_ok(plim_clock_advance(*state, 5));
    assert_ok(plim_timer_create(*state, note, &id, &timer));
    plim_timer_arm(timer, INT64_MAX - 1);
    assert_ok(plim_clock_advance(*state, INT64_MAX - 6));
    assert_int_equal(plim_clock_advance(*state, 1), -EOVERFLOW);
    assert_int_equal(plim_clock_now_ns(*state), INT64_MAX - 1);
    assert_int_equal(fired.count, 0);
}

static void tick_three_times(struct plim_timer *timer, void *clock)
{
    if (++fired.count == 3) {
        plim_timer_destroy(timer);
        return;
    }
    int count = fired.count;
    plim_timer_arm(timer, 10);
    assert_ok(plim_clock_advance(clock, 10));
    assert_int_equal(fired.count, count); /* not from inside itself */
}

static void a_timer_may_arm_and_destroy_itself_and_advance_the_clock(void **state)
{
    struct plim_timer *timer = NULL;
    fired.count = 0;
    assert_ok(plim_timer_create(*state, tick_three_times, *state, &timer));
    plim_timer_arm(timer, 10);
    assert_ok(plim_clock_advance(*state, 10));
    assert_int_equal(fired.count, 3);
    assert_int_equal(plim_clock_now_ns(*state), 30);
}

static void bad_arguments_are_refused(void **state)
{
    struct plim_timer *timer = NULL;
    assert_int_equal(plim_clock_advance(*state, -1), -EINVAL);
    assert_int_equal(plim_timer_create(*state, NULL, NULL, &timer), -EINVAL);
    assert_int_equal(plim_timer_create(NULL, note, NULL, &timer), -EINVAL);

    struct plim_clock *real = NULL;
    assert_ok(plim_clock_create_real(&real));
    assert_int_equal(plim_clock_advance(real, 1), -ENOTSUP);
    plim_clock_destroy(real);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(timers_fire_by_deadline_then_in_the_order_armed),
        clock_test(a_saturated_deadline_never_comes_and_goes_with_the_clock),
        clock_test(a_timer_may_arm_and_destroy_itself_and_advance_the_clock),
        clock_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
