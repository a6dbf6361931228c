/* The edges of the limiters that no recorded trace reaches. */
#include "queues/tests/support.h"

#include <math.h>
#include <plimsoll/limiter.h>

static int64_t when(struct plim_limiter *limiter, int64_t now_ns)
{
    int64_t delay_ns = -1;
    assert_ok(plim_limiter_when(limiter, TEXT("key"), now_ns, &delay_ns));
    return delay_ns;
}

/* client-go answers "no delay" to the first two of these. */
static void exponential_delays_saturate(void **state)
{
    static const struct {
        int64_t base_ns, max_ns, failures, want_ns;
    } cases[] = {
        {1024, INT64_MAX, 54, INT64_MAX},
        {0, SECOND, 1100, 0},
        {1, INT64_MAX, 63, INT64_C(1) << 62},
        {1, INT64_MAX, 65, INT64_MAX},
        {5, 3, 1, 3},
    };
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct plim_limiter *limiter = NULL;
        assert_ok(plim_limiter_create_exponential(cases[i].base_ns, cases[i].max_ns, &limiter));
        for (int64_t n = 1; n < cases[i].failures; n++)
            when(limiter, 0);
        assert_int_equal(when(limiter, 0), cases[i].want_ns);
        plim_limiter_destroy(limiter);
    }
}

static void a_bucket_that_cannot_refill_means_never(void **state)
{
    static const struct {
        double per_second;
        uint64_t burst;
    } cases[] = {{0, 2}, {1e-300, 1}, {10, 0}};
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct plim_limiter *limiter = NULL;
        assert_ok(plim_limiter_create_bucket(cases[i].per_second, cases[i].burst, &limiter));
        for (uint64_t n = 0; n < cases[i].burst; n++)
            assert_int_equal(when(limiter, 0), 0);
        assert_int_equal(when(limiter, SECOND), INT64_MAX);
        plim_limiter_destroy(limiter);
    }
}

/* Threads read the time before they get the lock, so it can arrive out of order. */
static void a_bucket_credits_no_time_twice(void **state)
{
    struct plim_limiter *limiter = NULL;
    (void)state;
    assert_ok(plim_limiter_create_bucket(1, 1, &limiter));
    assert_int_equal(when(limiter, 10 * SECOND), 0);
    assert_int_equal(when(limiter, 9 * SECOND), SECOND);
    assert_int_equal(when(limiter, 10 * SECOND), 2 * SECOND);
    plim_limiter_destroy(limiter);
}

static void bad_arguments_are_refused_and_members_still_consumed(void **state)
{
    struct plim_limiter *limiter = NULL;
    struct plim_limiter *members[2] = {NULL, NULL};
    (void)state;
    assert_int_equal(plim_limiter_create_exponential(-1, 1, &limiter), -EINVAL);
    assert_int_equal(plim_limiter_create_fast_slow(1, -1, 1, &limiter), -EINVAL);
    assert_int_equal(plim_limiter_create_bucket(NAN, 1, &limiter), -EINVAL);
    assert_int_equal(plim_limiter_create_bucket(-1, 1, &limiter), -EINVAL);
    assert_int_equal(plim_limiter_create_max_of(members, 0, &limiter), -EINVAL);
    assert_ok(plim_limiter_create_default(&members[0]));
    assert_int_equal(plim_limiter_create_max_of(members, 2, &limiter), -EINVAL);
    assert_ok(plim_limiter_create_default(&members[0]));
    assert_int_equal(plim_limiter_create_max_wait(members[0], -1, &limiter), -EINVAL);
    assert_null(limiter);
}

static void the_default_is_exponential_until_its_burst_is_spent(void **state)
{
    struct plim_limiter *limiter = NULL;
    (void)state;
    assert_ok(plim_limiter_create_default(&limiter));
    for (int key = 1; key <= 102; key++) {
        int64_t delay_ns = 0;
        int rc = 0;
        FAIL_EACH_ALLOCATION(true, rc, plim_limiter_when(limiter, NUMBER(key), 0, &delay_ns),
                             assert_int_equal(plim_limiter_tracked(limiter), key - 1));
        assert_ok(rc);
        assert_int_equal(delay_ns, key <= 100 ? 5 * MILLISECOND : (key - 100) * SECOND / 10);
    }
    plim_limiter_destroy(limiter);
}

struct calls {
    int forgotten;
    int released;
};

/* A second for each byte of the key, less one for each failure so far. */
static int64_t by_length(void *context, const void *key, size_t key_len, uint64_t earlier_failures,
                         int64_t now_ns)
{
    (void)context;
    assert_memory_equal(key, "abc", key_len);
    assert_int_equal(now_ns, 7);
    return ((int64_t)key_len - (int64_t)earlier_failures) * SECOND;
}

static void count_forgotten(void *context, const void *key, size_t key_len)
{
    assert_memory_equal(key, "abc", key_len);
    ((struct calls *)context)->forgotten++;
}

static void count_released(void *context)
{
    ((struct calls *)context)->released++;
}

static void a_rule_of_the_callers_own_combines_with_the_others(void **state)
{
    static const int64_t want_ms[] = {2500, 2000, 1000, 8, 16};
    struct calls calls = {0};
    const struct plim_limiter_rule rule = {by_length, count_forgotten, count_released, &calls};
    struct plim_limiter *members[2] = {NULL, NULL};
    struct plim_limiter *limiter = NULL;
    (void)state;
    assert_ok(plim_limiter_create_custom(&rule, sizeof rule, &members[0]));
    assert_ok(plim_limiter_create_exponential(MILLISECOND, SECOND, &members[1]));
    assert_ok(plim_limiter_create_max_of(members, 2, &limiter));
    assert_ok(plim_limiter_create_max_wait(limiter, 2500 * MILLISECOND, &limiter));
    for (size_t i = 0; i < ARRAY_LEN(want_ms); i++) {
        int64_t delay_ns = 0;
        assert_ok(plim_limiter_when(limiter, TEXT("abc"), 7, &delay_ns));
        assert_int_equal(delay_ns, want_ms[i] * MILLISECOND);
    }
    plim_limiter_forget(limiter, TEXT("abc"));
    plim_limiter_forget(limiter, TEXT("abc"));
    assert_int_equal(calls.forgotten, 1);
    assert_int_equal(calls.released, 0);
    plim_limiter_destroy(limiter);
    assert_int_equal(calls.released, 1);
}

static void a_rule_is_released_once_however_it_fails(void **state)
{
    struct calls calls = {0};
    struct plim_limiter_rule rule = {.release = count_released, .context = &calls};
    struct plim_limiter *members[2] = {NULL, NULL};
    int rc = 0;
    (void)state;
    assert_int_equal(plim_limiter_create_custom(NULL, 0, &members[0]), -EINVAL);
    assert_int_equal(plim_limiter_create_custom(&rule, sizeof rule, &members[0]), -EINVAL);
    rule.when = by_length;
    FAIL_EACH_ALLOCATION(true, rc, plim_limiter_create_custom(&rule, sizeof rule, &members[0]),
                         assert_int_equal(--calls.released, 1));
    assert_ok(rc);
    assert_int_equal(plim_limiter_create_max_of(members, 2, &members[1]), -EINVAL);
    assert_int_equal(calls.released, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        clock_test(exponential_delays_saturate),
        clock_test(a_rule_of_the_callers_own_combines_with_the_others),
        clock_test(a_rule_is_released_once_however_it_fails),
        clock_test(a_bucket_that_cannot_refill_means_never),
        clock_test(a_bucket_credits_no_time_twice),
        clock_test(bad_arguments_are_refused_and_members_still_consumed),
        clock_test(the_default_is_exponential_until_its_burst_is_spent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
