/*
 * The time and memory of `plimsoll analyze`.
 *
 *     analyze_bench jeprof     ten redis dumps, beside `jeprof --base` of two of them
 *     analyze_bench files      100 and 1,000 dumps of 1 MB (writes 1 GB in TMPDIR)
 *     analyze_bench stacks     ten dumps of 10,000 and of 100,000 stacks
 *     analyze_bench rows       a CSV file of 100,000 and of 1,000,000 rows
 *
 * The two commands of a case take turns, so that a change in the machine's load meets both.
 */
#include "harness/util/interrupt.h"
#include "harness/util/random.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REDIS "$(realpath \"$(command -v redis-server)\")"
#define ANALYZE "'" PLIM_PROGRAM "' analyze --no-store "

enum {
    PAIRS = 5,
    DEPTH = 20,
    STACKS_PER_MB = 2900,
};

struct cost {
    double seconds;
    double peak_mb;
};

/* Ends the program unless the command ends with `want`. */
static struct cost run(const char *command, int want)
{
    const double started = plim_now();
    const pid_t pid = fork();
    if (pid == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    struct rusage usage;
    if (pid < 0 || wait4(pid, &status, 0, &usage) < 0 || !WIFEXITED(status) ||
        WEXITSTATUS(status) != want) {
        fprintf(stderr, "analyze_bench: did not end with status %d: %s\n", want, command);
        exit(2);
    }
    return (struct cost){plim_now() - started, (double)usage.ru_maxrss * 1024 / 1e6};
}

static int by_seconds(const void *left, const void *right)
{
    const struct cost *a = left;
    const struct cost *b = right;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

struct contender {
    const char *label;
    const char *command;
    int status;
    struct cost costs[PAIRS];
};

static double summarize(struct contender *contender)
{
    struct cost *costs = contender->costs;
    qsort(costs, PAIRS, sizeof *costs, by_seconds);
    printf("%-32s %8.3f s (%.3f to %.3f) %7.1f MB\n", contender->label, costs[PAIRS / 2].seconds,
           costs[0].seconds, costs[PAIRS - 1].seconds, costs[PAIRS / 2].peak_mb);
    return costs[PAIRS / 2].seconds;
}

static void race(struct contender first, struct contender second)
{
    for (size_t i = 0; i < PAIRS; i++) {
        first.costs[i] = run(first.command, first.status);
        second.costs[i] = run(second.command, second.status);
    }
    const double base = summarize(&first);
    printf("%-32s %8.1f x\n", "ratio of the times", summarize(&second) / base);
    printf("%-32s %8.1f x\n", "ratio of the memory",
           second.costs[PAIRS / 2].peak_mb / first.costs[PAIRS / 2].peak_mb);
}

/* The same stacks in every dump, with a little noise; the first of them leaks. */
static void write_dump(FILE *out, unsigned round, unsigned stacks)
{
    struct plim_random shape = {1};
    struct plim_random noise = {round};
    fputs("heap_v2/524288\n", out);
    for (unsigned stack = 0; stack < stacks; stack++) {
        fputc('@', out);
        for (unsigned frame = 0; frame < DEPTH; frame++)
            fprintf(out, " 0x%" PRIx64, 0x550000000000 + 16 * plim_random_below(&shape, stacks));
        const uint64_t blocks =
            stack == 0 ? (uint64_t)(round + 1) * stacks : 1 + plim_random_below(&noise, 3);
        for (const char *thread = "*0"; *thread != '\0'; thread++)
            fprintf(out, "\n  t%c: %" PRIu64 ": %" PRIu64 " [0: 0]", *thread, blocks, blocks * 64);
        fputc('\n', out);
    }
    fputs("\nMAPPED_LIBRARIES:\n550000000000-550010000000 r-xp 00000000 00:00 1 /srv/app\n", out);
}

static void write_dumps(const char *prefix, unsigned count, unsigned stacks)
{
    for (unsigned round = 0; round < count; round++) {
        char *path = plim_format("%s.1.%u.m%u.heap", prefix, round, round);
        FILE *out = fopen(path, "we");
        if (out != NULL)
            write_dump(out, round, stacks);
        if (out == NULL || fclose(out) != 0) {
            perror(path);
            exit(2);
        }
        free(path);
    }
}

static void beside_jeprof(void)
{
    run("cp '" PLIM_SOURCE_DIR
        "'/harness/sources/files/profiles/tests/data/redis-growing/* . && gzip -d *",
        0);
    /* jeprof has no option for a program that lies elsewhere than the dumps say. */
    run("sed -i \"s|/usr/bin/redis-check-rdb|" REDIS "|\" *", 0);
    run(ANALYZE ". | grep -q createStringObject || "
                "{ echo 'the dumps need redis-server 7.0.15 of Debian 12' >&2; false; }",
        0);
    race((struct contender){.label = "analyze, ten dumps", .command = ANALYZE ".", .status = 1},
         (struct contender){.label = "jeprof --base, two dumps",
                            .command =
                                "jeprof --text \"" REDIS "\" --base *.m0.heap *.m9.heap 2>&1"});
}

static void more_files(void)
{
    write_dumps("app", 1000, STACKS_PER_MB);
    race((struct contender){.label = "100 dumps of 1 MB",
                            .command = ANALYZE "*.m?.heap *.m??.heap",
                            .status = 1},
         (struct contender){.label = "1,000 dumps of 1 MB", .command = ANALYZE ".", .status = 1});
}

static void more_stacks(void)
{
    write_dumps("few", 10, 10000);
    write_dumps("many", 10, 100000);
    race((struct contender){.label = "10,000 stacks", .command = ANALYZE "few*", .status = 1},
         (struct contender){.label = "100,000 stacks", .command = ANALYZE "many*", .status = 1});
}

static void more_rows(void)
{
    run("for n in 100000 1000000; do awk -v n=$n 'BEGIN { print "
        "\"seconds,ops,heap_bytes,sessions\"; "
        "for (i = 1; i <= n; i++) print i / 10 \",\" 20 * i \",\" 5000000 + 64 * i + int(99999 * "
        "rand()) "
        "\",\" int(50 * rand()) }' >$n.csv; done",
        0);
    race((struct contender){.label = "100,000 rows", .command = ANALYZE "100000.csv", .status = 1},
         (struct contender){
             .label = "1,000,000 rows", .command = ANALYZE "1000000.csv", .status = 1});
}

static char *scratch;

static void remove_scratch(void)
{
    if (fork() == 0) {
        execlp("rm", "rm", "-r", scratch, (char *)NULL);
        _exit(127);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*measure)(void);
    } cases[] = {{"jeprof", beside_jeprof},
                 {"files", more_files},
                 {"stacks", more_stacks},
                 {"rows", more_rows}};
    size_t chosen = 0;
    while (argc == 2 && chosen < PLIM_LEN(cases) && strcmp(argv[1], cases[chosen].name) != 0)
        chosen++;
    if (argc != 2 || chosen == PLIM_LEN(cases)) {
        fputs("usage: analyze_bench jeprof|files|stacks|rows\n", stderr);
        return 2;
    }
    const char *temporary = getenv("TMPDIR");
    scratch = plim_format("%s/analyze-bench-XXXXXX", temporary != NULL ? temporary : "/tmp");
    if (mkdtemp(scratch) == NULL || atexit(remove_scratch) != 0 || chdir(scratch) < 0) {
        perror(scratch);
        return 2;
    }
    cases[chosen].measure();
    return 0;
}
