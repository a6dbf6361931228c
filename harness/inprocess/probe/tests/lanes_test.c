/* One thread plays all lanes in a seeded order, so the true peak is known. */
#include "harness/inprocess/probe/lanes.h"
#include "harness/testing/testing.h"
#include "harness/util/random.h"

enum {
    CHANGES = 400000,
    SLOTS = 4, /* blocks of a lane */
    DIP_BYTES = 64,
};

static struct plim_tally tally;

/* Returns whether the lane could make the change alone. */
static bool change(unsigned lane, int64_t bytes, uint64_t *counted)
{
    if (plim_lanes_try_own(&tally, lane, bytes)) {
        plim_lanes_leave_own(lane);
        return true;
    }
    *counted += plim_lanes_enter_all() + 1;
    const int64_t total = plim_lanes_change(&tally, lane, bytes);
    if (total > tally.peak.bytes)
        tally.peak.bytes = total;
    plim_lanes_consider_split(&tally, DIP_BYTES, 0);
    plim_lanes_leave_all();
    return false;
}

static void no_peak_is_missed_while_lanes_are_split(void **state)
{
    (void)state;
    struct plim_random random = {1};
    int64_t blocks[PLIM_LANES][SLOTS] = {{0}};
    int64_t bytes = 0;
    int64_t peak = 0;
    uint64_t counted = 0;
    size_t alone = 0;
    for (int64_t i = 0; i < CHANGES; i++) {
        const unsigned lane = (unsigned)plim_random_below(&random, 3);
        int64_t *block = &blocks[lane][plim_random_below(&random, SLOTS)];
        /* Now and then a block is larger than all before it, by a little or by much. */
        const bool is_rare = plim_random_below(&random, 5000) == 0;
        const int64_t size =
            is_rare ? 1 + (int64_t)plim_random_below(&random, (uint64_t)i + 1) : 100;
        const int64_t difference = *block != 0 ? -*block : size;
        *block += difference;
        bytes += difference;
        peak = bytes > peak ? bytes : peak;
        alone += change(lane, difference, &counted);
        assert_int_equal(plim_tally_bytes(&tally), bytes);
        assert_int_equal(tally.peak.bytes, peak);
    }
    assert_true(alone > CHANGES / 2);
    assert_int_equal(counted + plim_lanes_enter_all(), CHANGES);
    plim_lanes_leave_all();
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_peak_is_missed_while_lanes_are_split)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
