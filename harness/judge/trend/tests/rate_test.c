/* The rate of a count that a sample finds a little off, as when a connection is still open. */
#include "harness/judge/tests/builder.h"
#include "harness/util/random.h"

enum {
    ROUNDS = 30
};

/* Of a count that gains `leak` a round, and is off by `offsets`. */
static double rate_of(double leak, const double offsets[ROUNDS])
{
    struct plim_result result;
    plim_result_init(&result, "server");
    struct plim_series *series = plim_recording_series(&result.recording, "fds", PLIM_UNIT_COUNT);
    for (size_t i = 0; i < ROUNDS; i++) {
        const double x = (double)i;
        *PLIM_VEC_PUSH(&series->points) = (struct plim_point){x + 1, x, 7 + leak * x + offsets[i]};
    }
    judge(&result);
    assert_int_equal(result.verdict, leak > 0 ? PLIM_GROWING : PLIM_STEADY);
    const double rate = result.judgements.items[0].per_op;
    plim_result_fini(&result);
    return rate;
}

static void one_sample_that_is_off_leaves_the_rate_exact(void **state)
{
    (void)state;
    for (size_t at = 0; at < ROUNDS; at++) {
        for (int offset = -1; offset <= 3; offset++) {
            double offsets[ROUNDS] = {0};
            offsets[at] = offset;
            assert_near(rate_of(1, offsets), 1, 1e-9);
        }
    }
}

static void a_count_that_is_read_late_keeps_its_rate(void **state)
{
    (void)state;
    for (size_t at = 1; at + 6 < ROUNDS; at++) {
        double offsets[ROUNDS] = {0};
        offsets[at] = -1;
        offsets[at + 1] = -2;
        assert_near(rate_of(1, offsets), 1, 1e-9);
    }
}

static void a_small_step_is_left_out_beside_samples_that_are_off(void **state)
{
    (void)state;
    double offsets[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        offsets[i] = (i % 5 == 3) + (i > 20 ? 5 : 0);
    assert_near(rate_of(1, offsets), 1, 0.02);
}

static void connections_in_flight_neither_bias_a_leak_nor_make_one(void **state)
{
    enum {
        TRIALS = 200
    };
    (void)state;
    struct plim_random random = {1};
    for (uint64_t tenths = 1; tenths < 10; tenths += 2) {
        double mean = 0;
        size_t far_off = 0; /* by chance, the offsets of the last rounds can form a slope */
        for (int trial = 0; trial < TRIALS; trial++) {
            double offsets[ROUNDS];
            for (size_t i = 0; i < ROUNDS; i++)
                offsets[i] = plim_random_below(&random, 10) < tenths;
            const double rate = rate_of(1, offsets);
            far_off += fabs(rate - 1) > 0.1;
            assert_near(rate_of(0, offsets), 0, 0);
            mean += rate / TRIALS;
        }
        assert_near(mean, 1, 0.005);
        assert_in_range(far_off, 0, TRIALS / 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_sample_that_is_off_leaves_the_rate_exact),
        cmocka_unit_test(a_count_that_is_read_late_keeps_its_rate),
        cmocka_unit_test(a_small_step_is_left_out_beside_samples_that_are_off),
        cmocka_unit_test(connections_in_flight_neither_bias_a_leak_nor_make_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
