/*
 * Fills a store with runs of a gate of twelve scenarios, then times `plimsoll history` on it, and
 * what keeping one more run costs.    Usage: history-bench NEW_STORE [RUNS]
 */
#include "harness/runs/store/history.h"
#include "harness/runs/store/tests/samples.h"
#include "harness/util/child.h"
#include "harness/util/interrupt.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SCENARIOS = 12,
    REPEATS = 5,
};

static struct plim_error err;

static void must(int rc)
{
    if (rc < 0) {
        fprintf(stderr, "history-bench: %s\n", err.message);
        exit(2);
    }
}

static void keep_run(struct plim_store *store, long number, bool with_history)
{
    struct plim_report report;
    plim_report_init(&report);
    report.commit = plim_format("%040lx", (unsigned long)number);
    for (int i = 0; i < SCENARIOS; i++) {
        char name[32];
        snprintf(name, sizeof name, "family/scenario-%d", i);
        sample_add_steady(&report, name,
                          1e6 + 1e5 * floor((double)number / 1000) + (double)(number * i));
    }
    struct plim_origin origin = {.finished = true, .committed = 1 + number};
    must(plim_store_save(store, &report, &origin, &err));
    if (with_history)
        must(plim_history_attach(store, &report, 0.02, &err));
    plim_report_fini(&report);
    plim_origin_fini(&origin);
}

static void run_history(const char *path, const char *option)
{
    const struct plim_launch launch = {
        .argv = (const char *const[]){PLIM_PROGRAM, "history", "--store", path, option, NULL},
        .stdout_fd = open("/dev/null", O_WRONLY | O_CLOEXEC),
    };
    int status = 0;
    must(plim_child_run(&launch, INFINITY, &status, &err));
    must(status == 0 ? 0 : plim_error_set(&err, -1, "plimsoll history failed"));
    close(launch.stdout_fd);
}

static void keep_one_more(const char *path, const char *unused)
{
    (void)unused;
    struct plim_store store;
    must(plim_store_open(&store, path, PLIM_ACCESS_CREATE, &err));
    keep_run(&store, 0, true);
    plim_store_close(&store);
}

static void measure(const char *label, void (*work)(const char *path, const char *option),
                    const char *path, const char *option)
{
    printf("%-28s", label);
    for (int i = 0; i < REPEATS; i++) {
        const double began = plim_now();
        work(path, option);
        printf(" %7.1f", 1e3 * (plim_now() - began));
    }
    puts(" ms");
}

int main(int argc, char **argv)
{
    if (argc < 2 || access(argv[1], F_OK) == 0) {
        fputs("Usage: history-bench NEW_STORE [RUNS]\n", stderr);
        return 2;
    }
    const long runs = argc > 2 ? strtol(argv[2], NULL, 10) : 10000;
    struct plim_store store;
    must(plim_store_open(&store, argv[1], PLIM_ACCESS_CREATE, &err));
    plim_database_run(&store.db, "PRAGMA synchronous = OFF", 0);
    for (long number = 0; number < runs; number++)
        keep_run(&store, number, false);
    plim_store_close(&store);
    sync();

    printf("%ld runs of %d scenarios\n", runs, SCENARIOS);
    measure("history", run_history, argv[1], NULL);
    measure("history of one scenario", run_history, argv[1], "family/scenario-3");
    measure("history --json", run_history, argv[1], "--json=/dev/null");
    measure("keeping one more run", keep_one_more, argv[1], NULL);
    return remove(argv[1]) == 0 ? 0 : 2;
}
