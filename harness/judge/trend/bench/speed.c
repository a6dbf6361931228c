/* The judge's time on inputs of three sizes. It should grow about as they do. */
#include "harness/judge/judge.h"
#include "harness/util/interrupt.h"
#include "harness/util/random.h"

#include <math.h>
#include <stdio.h>

static void add_points(struct plim_recording *recording, size_t count)
{
    struct plim_random random = {count};
    struct plim_series *heap = plim_recording_series(recording, PLIM_HEAP_BYTES, PLIM_UNIT_BYTES);
    for (size_t i = 1; i <= count; i++) {
        const double noise = (double)plim_random_below(&random, 100);
        *PLIM_VEC_PUSH(&heap->points) = (struct plim_point){(double)i, NAN, 48 * (double)i + noise};
    }
}

/* Each stack is a line of its own, and each line moves: the most work there can be. */
static void add_stacks(struct plim_recording *recording, size_t count)
{
    struct plim_random random = {count};
    add_points(recording, PLIM_SNAPSHOT_LIMIT);
    for (uint32_t i = 0; i < count; i++) {
        const struct plim_frame frame = {
            .function = "handle_request", .file = "server.c", .module = "server", .line = i + 1};
        const uint32_t number = plim_stacks_add_frame(&recording->stacks, &frame);
        plim_stacks_add(&recording->stacks, &number, 1);
    }
    struct plim_profile *profile = plim_recording_add_profile(recording, PLIM_HEAP_BYTES);
    for (unsigned ops = 1; ops <= PLIM_SNAPSHOT_LIMIT; ops++) {
        struct plim_snapshot snapshot = {PLIM_PHASE_LOAD, ops, NAN, {0}};
        for (uint32_t i = 0; i < count; i++) {
            const double blocks = i == 0 ? ops : (double)plim_random_below(&random, 10);
            *PLIM_VEC_PUSH(&snapshot.holdings) = (struct plim_holding){i, 48 * blocks, blocks};
        }
        plim_profile_add(profile, &snapshot);
    }
}

/* Most gauges and size classes of a run never move. */
static void add_gauges(struct plim_recording *recording, size_t count, uint64_t noise)
{
    struct plim_random random = {count};
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "gauge%zu", i);
        struct plim_series *gauge = plim_recording_series(recording, name, PLIM_UNIT_COUNT);
        for (int ops = 1; ops <= 320; ops++)
            *PLIM_VEC_PUSH(&gauge->points) =
                (struct plim_point){ops, NAN, (double)plim_random_below(&random, noise)};
    }
}

static void add_constant_gauges(struct plim_recording *recording, size_t count)
{
    add_gauges(recording, count, 1);
}

static void add_noisy_gauges(struct plim_recording *recording, size_t count)
{
    add_gauges(recording, count, 100);
}

static void measure(const char *what, void (*add)(struct plim_recording *, size_t), size_t count)
{
    struct plim_result result;
    plim_result_init(&result, what);
    add(&result.recording, count);
    const double start = plim_now();
    plim_judge(&result, &(struct plim_config){0});
    printf("%9zu %-24s %8.1f ms  %s, %zu sites\n", count, what, 1e3 * (plim_now() - start),
           plim_verdict_name(result.verdict), result.sites.count);
    plim_result_fini(&result);
}

int main(void)
{
    for (size_t count = 10000; count <= 1000000; count *= 10)
        measure("points", add_points, count);
    for (size_t count = 500; count <= 50000; count *= 10)
        measure("stacks in 128 snapshots", add_stacks, count);
    measure("constant series", add_constant_gauges, 60);
    measure("noisy series", add_noisy_gauges, 60);
    return 0;
}
