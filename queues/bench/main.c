/*
 * queues-bench [COUNT [ROUNDS]]: the plain library beside its peers, as a Markdown table.
 *
 * Each round runs every measurement once, so a peer runs right after the library and each ratio is
 * of a pair. client-go is run if GO_PEER names the program that build-peer makes.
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
    double (*measure_peer)(size_t count);
    const char *go_measurement; /* in place of measure_peer; with neither, there is no peer */
} rows[] = {
    {"workqueue add + get + done, depth 1", "ns", bench_workqueue_shallow, "client-go", NULL,
     "shallow"},
    {"the same, all queued first", "ns", bench_workqueue_deep, "client-go", NULL, "deep"},
    {"add after, filling", "ns", bench_add_after, "client-go", NULL, "add-after"},
    {"FIFO add + pop, depth 1", "ns", bench_fifo_shallow, NULL, NULL, NULL},
    {"the same, all queued first", "ns", bench_fifo_deep, NULL, NULL, NULL},
    {"arm and fire a timer", "ns", bench_timers_plimsoll, "libuv", bench_timers_libuv, NULL},
    {"arm and fire a timer", "ns", bench_timers_plimsoll, "libevent", bench_timers_libevent, NULL},
    {"pending timer, key excluded", "bytes", bench_bytes_per_timer, "client-go", NULL,
     "bytes-per-timer"},
    {"peak given back after a drain", "%", bench_percent_given_back, NULL, NULL, NULL},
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

static double measure_go(const char *program, const char *measurement, size_t count)
{
    char count_text[24];
    char answer[64] = "";
    int ends[2];
    snprintf(count_text, sizeof count_text, "%zu", count);
    bench_require(pipe(ends) == 0, "pipe");
    pid_t child = fork();
    bench_require(child >= 0, "fork");
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl(program, program, measurement, count_text, (char *)NULL);
        _exit(2);
    }
    close(ends[1]);
    bench_require(read(ends[0], answer, sizeof answer - 1) > 0, program);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return strtod(answer, NULL);
}

/* Returns 0 if there is no peer to run. */
static double measure_peer(const struct row *row, size_t count)
{
    const char *go_peer = getenv("GO_PEER");
    if (row->go_measurement != NULL && go_peer != NULL)
        return measure_go(go_peer, row->go_measurement, count);
    return row->measure_peer != NULL ? measure_in_child(row->measure_peer, count) : 0;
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
    if (samples->theirs[0] == 0) {
        printf(" | not run | |\n");
        return;
    }
    printf(" | %s ", row->peer);
    print_median_and_range(samples->theirs, rounds, row->unit);
    printf(" | ");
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
            double theirs = measure_peer(row, count);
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
