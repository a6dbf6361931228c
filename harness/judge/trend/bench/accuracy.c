/*
 * The judge's error rates on generated series.
 *
 *     judge-accuracy [SERIES [FIRST_SEED]]    half are sound and half leak; 10,000 by default
 *     judge-accuracy KIND MODE SEED           prints as CSV one that it reported as wrong
 *
 * Seeds below 1,000,000,000 are for tuning and tests. The default ones are kept for measuring.
 */
#include "harness/judge/trend/tests/trials.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHAPE_LIMIT = 32,
    SERIES_PER_RUN = 10,
};

static const uint64_t held_out_seed = 1000000000;

static double percent(size_t part, size_t whole)
{
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

static void print_row(const char *name, const struct plim_tally *tally)
{
    printf("  %-26s %7zu %7zu %13zu %8zu %9.1f%%\n", name, tally->trials, tally->steady,
           tally->inconclusive, tally->growing, percent(tally->lengthened, tally->trials));
}

static void print_heading(const char *title)
{
    printf("\n%s\n  %-26s %7s %7s %13s %8s %10s\n", title, "shape", "trials", "steady",
           "inconclusive", "growing", "ran longer");
}

static void report_wrong(const char *kind, bool extended, uint64_t seed,
                         const struct plim_trial *trial)
{
    fprintf(stderr, "wrong: %s %s %" PRIu64 ": %s: %s", kind, extended ? "run" : "once", seed,
            plim_verdict_name(trial->verdict), plim_sound_shapes[trial->sound].name);
    if (trial->excess > 0)
        fprintf(stderr, " with %s at %.1f times the sensitivity",
                plim_leak_shapes[trial->leak].name, trial->excess);
    fputc('\n', stderr);
}

static void measure_series(uint64_t count, uint64_t first_seed, bool extended)
{
    struct plim_tally sound_shapes[SHAPE_LIMIT] = {0};
    struct plim_tally leak_shapes[SHAPE_LIMIT] = {0};
    struct plim_tally sound = {0};
    struct plim_tally leaks = {0};
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        const bool leaking = seed % 2 == 1;
        const struct plim_trial trial =
            (leaking ? plim_trial_leak : plim_trial_sound)(seed, extended, NULL);
        plim_tally_add(leaking ? &leaks : &sound, &trial);
        plim_tally_add(leaking ? &leak_shapes[trial.leak] : &sound_shapes[trial.sound], &trial);
        if (trial.verdict == (leaking ? PLIM_STEADY : PLIM_GROWING) && !trial.disclosed)
            report_wrong(leaking ? "leak" : "sound", extended, seed, &trial);
    }
    print_heading(extended ? "Run on while the judge asks, to at most 8 times the length"
                           : "Judged once, on 60 to 120 evenly spaced points");
    for (size_t i = 0; i < plim_sound_shape_count; i++)
        print_row(plim_sound_shapes[i].name, &sound_shapes[i]);
    for (size_t i = 0; i < plim_leak_shape_count; i++)
        print_row(plim_leak_shapes[i].name, &leak_shapes[i]);
    printf("  false alarms %.2f%%, misses %.2f%%, inconclusive %.2f%%\n",
           percent(sound.growing, sound.trials),
           percent(leaks.steady - leaks.disclosed, leaks.trials - leaks.disclosed),
           percent(sound.inconclusive + leaks.inconclusive, count));
    printf("  a further %.2f%% of the leaks passed, with a stated sensitivity above their rate\n",
           percent(leaks.disclosed, leaks.trials));
}

static void measure_runs(uint64_t count, uint64_t first_seed)
{
    struct plim_tally runs = {0};
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        const struct plim_trial trial = plim_trial_run(seed, NULL);
        plim_tally_add(&runs, &trial);
        if (trial.verdict != PLIM_STEADY)
            fprintf(stderr, "wrong: whole run %" PRIu64 ": %s\n", seed,
                    plim_verdict_name(trial.verdict));
    }
    print_heading("Sound runs of 20 to 80 series each");
    print_row("whole runs", &runs);
}

static void print_series(const char *kind, bool extended, uint64_t seed)
{
    if (strcmp(kind, "whole") == 0)
        plim_trial_run(seed, stdout);
    else if (strcmp(kind, "leak") == 0)
        plim_trial_leak(seed, extended, stdout);
    else
        plim_trial_sound(seed, extended, stdout);
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        print_series(argv[1], strcmp(argv[2], "run") == 0, strtoull(argv[3], NULL, 10));
        return 0;
    }
    const uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : 10000;
    const uint64_t first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : held_out_seed;
    if (count == 0 || argc > 4) {
        fputs("usage: judge-accuracy [SERIES [FIRST_SEED]] | KIND MODE SEED\n", stderr);
        return 2;
    }
    measure_series(count, first_seed, true);
    measure_series(count, first_seed, false);
    measure_runs(count / SERIES_PER_RUN, first_seed);
    return 0;
}
