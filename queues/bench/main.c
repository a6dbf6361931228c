/*
 * queues-bench [COUNT [ROUNDS]]: the plain library beside its peers, as a Markdown table.
 *
 * Each round runs every measurement once, so a peer runs right after the library and each ratio is
 * of a pair. Go is not run: its figures are the lowest that client-go v0.34.1 and Gödel gave with
 * Go 1.26, 20-byte keys and a count of 1e6, on a shared 2.0 GHz Xeon.
 */
#include "queues/bench/bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_COUNT 100000000
#define MAX_ROUNDS 99

static const struct row {
    const char *what;
    const char *unit;
    double (*measure)(size_t count);
    const char *peer;
    double (*measure_peer)(size_t count); /* or NULL, for the stated figure */
    double stated;
} rows[] = {
    {"workqueue add + get + done, depth 1", "ns", bench_workqueue_shallow, "Go", NULL, 506},
    {"the same, all queued first", "ns", bench_workqueue_deep, "Go", NULL, 1718},
    {"add after, filling", "ns", bench_add_after, "Go", NULL, 1637},
    {"FIFO add + pop, depth 1", "ns", bench_fifo_shallow, "Go", NULL, 570},
    {"the same, all queued first", "ns", bench_fifo_deep, "Go", NULL, 1925},
    {"arm and fire a timer", "ns", bench_timers_plimsoll, "libuv", bench_timers_libuv, 0},
    {"arm and fire a timer", "ns", bench_timers_plimsoll, "libevent", bench_timers_libevent, 0},
    {"pending timer, key excluded", "bytes", bench_bytes_per_timer, "Go", NULL, 112.8},
    {"peak given back after a drain", "%", bench_percent_given_back, "Go", NULL, 0},
};

#define ROWS (sizeof rows / sizeof *rows)

struct samples {
    double ours[MAX_ROUNDS];
    double theirs[MAX_ROUNDS];
    double ratios[MAX_ROUNDS];
};

void bench_require(bool ok, const char *what)
{
    if (ok)
        return;
    fprintf(stderr, "queues-bench: %s failed\n", what);
    _exit(2);
}

double bench_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* A child each time, so that no measurement inherits the heap of another. */
static double measure_in_child(double (*measure)(size_t count), size_t count)
{
    int ends[2];
    double value = 0;
    bench_require(pipe(ends) == 0, "pipe");
    pid_t child = fork();
    bench_require(child >= 0, "fork");
    if (child == 0) {
        value = measure(count);
        _exit(write(ends[1], &value, sizeof value) != sizeof value);
    }
    close(ends[1]);
    bench_require(read(ends[0], &value, sizeof value) == sizeof value, "a measurement");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return value;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median_and_range(double *values, size_t count, const char *unit)
{
    qsort(values, count, sizeof *values, ascending);
    printf("%.1f%s%s (%.1f to %.1f)", (values[(count - 1) / 2] + values[count / 2]) / 2,
           unit[0] != '\0' ? " " : "", unit, values[0], values[count - 1]);
}

static void print_row(const struct row *row, struct samples *samples, size_t rounds)
{
    printf("| %s | ", row->what);
    print_median_and_range(samples->ours, rounds, row->unit);
    printf(" | %s ", row->peer);
    if (row->measure_peer != NULL)
        print_median_and_range(samples->theirs, rounds, row->unit);
    else
        printf("%g %s (stated)", row->stated, row->unit);
    printf(" | ");
    if (samples->theirs[0] > 0)
        print_median_and_range(samples->ratios, rounds, "");
    printf(" |\n");
}

/* Returns 0 unless the text is a number from 1 to max. */
static size_t parse_count(const char *text, size_t max)
{
    char *end = NULL;
    double value = strtod(text, &end);
    return *end == '\0' && value >= 1 && value <= (double)max ? (size_t)value : 0;
}

int main(int argc, char **argv)
{
    size_t count = argc > 1 ? parse_count(argv[1], MAX_COUNT) : 1000000;
    size_t rounds = argc > 2 ? parse_count(argv[2], MAX_ROUNDS) : 5;
    if (argc > 3 || count == 0 || rounds == 0) {
        fprintf(stderr, "usage: queues-bench [COUNT (to 1e8) [ROUNDS (to 99)]]\n");
        return 2;
    }

    static struct samples samples[ROWS];
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < ROWS; i++) {
            const struct row *row = &rows[i];
            double ours = measure_in_child(row->measure, count);
            double theirs =
                row->measure_peer ? measure_in_child(row->measure_peer, count) : row->stated;
            samples[i].ours[round] = ours;
            samples[i].theirs[round] = theirs;
            samples[i].ratios[round] = theirs / ours;
        }
    }

    printf("%zu keys or timers; processor time; median and range of %zu rounds.\n\n", count,
           rounds);
    printf("| what | Plimsoll | peer | peer / Plimsoll |\n|---|---|---|---|\n");
    for (size_t i = 0; i < ROWS; i++)
        print_row(&rows[i], &samples[i], rounds);
    return 0;
}
