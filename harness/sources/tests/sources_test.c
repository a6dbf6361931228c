/* One table of workloads goes through every source, and each stored run through every reader. */
#include "harness/testing/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PROGRAM "'" FIXTURES "/program' "
#define SCENARIO "'" FIXTURES "/workload.so' "
#define DRIVEN "watch --ops-per-round 100 --rounds 40 --drive \"" PROGRAM "drive\" "

struct workload {
    const char *name;
    const char *verdict;
    const char *says; /* what every source must say of it */
};

static const struct workload workloads[] = {
    {"sound", "steady", "Nothing keeps growing"},
    {"cache", "steady", "Nothing keeps growing"},
    {"table", "steady", "outside malloc"},
    {"shrinking", "steady", "Nothing keeps growing"},
    {"helpers", "steady", "not judged"},
    {"leak", "growing", "from leak (workloads.c"},
    {"masked", "growing", "from masked (workloads.c"},
    {"drowned", "growing", "from new_buffer (workloads.c"},
    {"descriptors", "growing", "from descriptors (workloads.c"},
    {"timers", "growing", "from timers (workloads.c"},
    {"threads", "growing", "from threads (workloads.c"},
    {"zombies", "growing", "child_processes grows"},
    {"pool", "inconclusive", "outside_malloc_bytes rises"},
    {"pool-in-block", "inconclusive", "a large block is being used up"},
};

static int status_of(const char *verdict)
{
    return strcmp(verdict, "steady") == 0 ? 0 : strcmp(verdict, "growing") == 0 ? 1 : 3;
}

static void expect_verdict(const struct workload *workload, const char *command,
                           const char *operands)
{
    const char *json =
        plim_test_expect(status_of(workload->verdict), "plimsoll %s --json - %s", command, operands)
            .out;
    assert_string_equal(plim_test_string(plim_test_json(json), "results/0/verdict"),
                        workload->verdict);
    assert_contains(json, workload->says);
}

static void every_source_gives_the_one_verdict(void **state)
{
    static const struct {
        const char *command;
        const char *operands;
    } sources[] = {
        {"run --shard 1/1", SCENARIO},
        {"soak --shard 1/1 --for 4s --virtual", SCENARIO},
        {"watch", PROGRAM "marks"},
        {DRIVEN, PROGRAM "serve"},
    };
    const struct workload *workload = *state;
    setenv("WORKLOAD", workload->name, 1);
    for (size_t i = 0; i < PLIM_LEN(sources); i++) {
        plim_test_expect(0, "rm -rf .plimsoll");
        expect_verdict(workload, sources[i].command, sources[i].operands);
        expect_verdict(workload, "report", "1");
        if (strstr(sources[i].command, "--shard") != NULL)
            expect_verdict(workload, "merge --no-store", ".plimsoll/runs.db");
        /* A run that was ended early has no figures to hold itself to. */
        if (strstr(plim_test_sh("plimsoll report 1").out, "ended early") == NULL)
            expect_verdict(workload, "compare", "1 1");
    }
    const bool steady = status_of(workload->verdict) == 0;
    const struct plim_test_run test =
        plim_test_expect(steady ? 0 : 1, "'" FIXTURES "/assertion' 2>&1");
    if (!steady) {
        assert_contains(test.out, workload->verdict);
        assert_contains(test.out, workload->says);
    }
}

static void a_run_that_was_ended_at_a_ceiling_is_growing_when_compared(void **state)
{
    (void)state;
    plim_test_expect(0, "WORKLOAD=sound plimsoll run " SCENARIO);
    assert_contains(plim_test_expect(1, "WORKLOAD=descriptors plimsoll run " SCENARIO).out,
                    "ended early");
    plim_test_expect(1, "plimsoll compare 1 2");
}

static void gauges_that_multiply_up_to_the_limit_are_growing(void **state)
{
    (void)state;
    assert_contains(
        plim_test_expect(1, "WORKLOAD=gauges plimsoll watch --no-store " PROGRAM "marks").out,
        "gauge_count grows");
}

static void a_leak_in_a_class_that_shrinks_does_not_pass(void **state)
{
    (void)state;
    setenv("WORKLOAD", "masked-in-class", 1);
    const char *line = "masked_in_its_class (";
    assert_contains(plim_test_expect(1, "plimsoll run " SCENARIO).out, line);
    assert_contains(plim_test_expect(1, "plimsoll watch --exact " PROGRAM "marks").out, line);
    /* The cache is older than the stacks, so it may be the line's own. */
    assert_contains(plim_test_expect(3, "plimsoll watch " PROGRAM "marks").out, line);
    assert_contains(plim_test_expect(3, "plimsoll " DRIVEN PROGRAM "serve").out, line);
}

static void one_leaking_test_of_many_does_not_pass(void **state)
{
    (void)state;
    static const int leaking[] = {0, 3, 7};
    for (size_t i = 0; i < PLIM_LEN(leaking); i++) {
        const char *out =
            plim_test_expect(3, "plimsoll watch '" FIXTURES "/suite' %d", leaking[i]).out;
        assert_contains(out, "rose throughout one of the tests");
        assert_contains(out, "test_sessions (");
        assert_lacks(out, "Who holds"); /* a heap this small has one sample at most */
    }
    plim_test_expect(3, "plimsoll report 2");
    plim_test_expect(0, "plimsoll watch '" FIXTURES "/suite' -1");
}

static void a_load_that_stops_arriving_earns_no_pass(void **state)
{
    (void)state;
    const char *out =
        plim_test_expect(3, "WORKLOAD=leak plimsoll watch --no-store --rounds 40 --drive "
                            "\"[ \\$PLIMSOLL_ROUND -gt 4 ] || " PROGRAM "drive\" " PROGRAM "serve")
            .out;
    assert_contains(out, "The load stopped arriving");
    /* All the 60 rounds that were asked for had load, and grew. */
    plim_test_expect(1, "WORKLOAD=leak plimsoll watch --no-store --drive "
                        "\"[ \\$PLIMSOLL_ROUND -gt 62 ] || " PROGRAM "drive\" " PROGRAM "serve");
}

static void a_process_that_is_killed_in_the_extension_keeps_its_finding(void **state)
{
    (void)state;
    /* The server is an orphan, and the driver does not mind its death, so the run goes on. */
    plim_test_write("drive",
                    "[ $PLIMSOLL_ROUND != 62 ] || kill -9 $(cat pid)\n" PROGRAM "drive || true\n");
    assert_contains(plim_test_expect(1,
                                     "WORKLOAD=leak plimsoll watch --no-store --drive '. ./drive' "
                                     "--ready '[ -S socket ]' sh -c \"(" PROGRAM
                                     "serve & echo \\$! >pid); exec sleep 600\"")
                        .out,
                    "killed by SIGKILL");
}

static void workers_that_are_replaced_are_judged(void **state)
{
    (void)state;
    assert_contains(
        plim_test_expect(1, "WORKLOAD=leak plimsoll " DRIVEN PROGRAM "supervise 16").out,
        "program (short-lived)");
    assert_contains(
        plim_test_expect(3, "WORKLOAD=leak plimsoll " DRIVEN PROGRAM "supervise 10").out,
        "for as long as this process lived");
    assert_contains(
        plim_test_expect(0, "WORKLOAD=sound plimsoll " DRIVEN PROGRAM "supervise 16").out,
        "were judged for as long as they lived");
}

static void a_pass_counts_the_children_that_it_did_not_judge(void **state)
{
    (void)state;
    assert_contains(plim_test_expect(0, "WORKLOAD=leak plimsoll " DRIVEN PROGRAM "fork").out,
                    "40 more processes were started");
}

/* The status of a watch of a server that is already running, which must outlive it. */
#define ATTACHED(status, workload, options)                                                      \
    plim_test_expect(status, "WORKLOAD=" workload " " PROGRAM "serve >/dev/null 2>&1 & "         \
                             "plimsoll watch --no-store --rounds 40 --pid $! --ready \"" PROGRAM \
                             "drive\" " options "; status=$?; kill $! && exit $status")          \
        .out

static void a_running_process_is_judged_from_proc_and_left_alone(void **state)
{
    (void)state;
    assert_contains(ATTACHED(0, "sound", "--drive \"" PROGRAM "drive\""), "no stacks");
    assert_contains(ATTACHED(1, "pool", "--drive \"" PROGRAM "drive\""), "private_bytes grows");
    assert_contains(ATTACHED(1, "descriptors", "--drive \"" PROGRAM "drive\""),
                    "until its limit of 200 stops it");
    assert_contains(ATTACHED(2, "sound", "--every 1ms"), "No load ran");
    assert_contains(plim_test_expect(2, "WORKLOAD=sound " PROGRAM "serve >/dev/null 2>&1 & "
                                        "plimsoll watch --no-store --pid $! --ready \"" PROGRAM
                                        "drive\" --drive \"[ \\$PLIMSOLL_ROUND != 20 ] || "
                                        "{ kill -9 $!; sleep 60; }; " PROGRAM "drive\"")
                        .out,
                    "The process ended after 19");
    assert_contains(plim_test_expect(2, "plimsoll watch --pid 2147483647").out, "No such process");
}

static void a_slow_starter_is_driven_once_it_is_ready(void **state)
{
    (void)state;
    /* It starts only at the third question, and would not be driven before. */
    plim_test_write("ready", "echo >>asked; [ $(wc -l <asked) = 3 ] && echo >go; [ -S socket ]\n");
    plim_test_expect(0, "mkfifo go && WORKLOAD=sound plimsoll " DRIVEN
                        "--ready 'sh ready' sh -c \"read x <go; exec " PROGRAM "serve\"");
    assert_contains(
        plim_test_expect(2, "WORKLOAD=sound plimsoll " DRIVEN "--ready ./absent " PROGRAM "serve")
            .out,
        "cannot run --ready");
    assert_contains(plim_test_expect(2, "plimsoll " DRIVEN "--ready false false").out,
                    "exited with status 1");
}

static void expect_no_daemon_left(void)
{
    plim_test_expect(0,
                     "test -s daemons && for pid in $(cat daemons); do "
                     "timeout 10 tail -s 0.01 --pid $pid -f /dev/null || exit; done && rm daemons");
}

static void nothing_that_a_scenario_or_a_driver_starts_outlives_the_run(void **state)
{
    (void)state;
    plim_test_expect(0, "WORKLOAD=daemon plimsoll run " SCENARIO);
    expect_no_daemon_left();
    plim_test_expect(0, "WORKLOAD=daemon plimsoll watch --timeout 2m " PROGRAM "marks");
    expect_no_daemon_left();

    /* The daemon of the first round is still there for the later ones. */
    plim_test_write(
        "drive",
        "if [ $PLIMSOLL_ROUND = 1 ]; then setsid sleep 600 >/dev/null 2>&1 & echo $! >daemons\n"
        "  until [ $(cut -d' ' -f6 /proc/$!/stat) = $! ]; do :; done\nfi\n"
        "kill -0 $(cat daemons) && " PROGRAM "drive\n");
    plim_test_expect(0, "WORKLOAD=sound plimsoll watch --rounds 8 --drive '. ./drive' " PROGRAM
                        "serve");
    expect_no_daemon_left();
    plim_test_expect(137, "WORKLOAD=sound plimsoll watch --drive '. ./drive; [ $PLIMSOLL_ROUND = 1 "
                          "] || kill -9 $PPID' " PROGRAM "serve");
    expect_no_daemon_left();
}

#define IN_SCRATCH(test) \
    cmocka_unit_test_setup_teardown(test, plim_test_enter_scratch, plim_test_leave_scratch)

int main(void)
{
    static struct workload rows[PLIM_LEN(workloads)];
    struct CMUnitTest table[PLIM_LEN(workloads)];
    for (size_t i = 0; i < PLIM_LEN(workloads); i++) {
        rows[i] = workloads[i];
        table[i] = (struct CMUnitTest){rows[i].name, every_source_gives_the_one_verdict, NULL, NULL,
                                       &rows[i]};
    }
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_run_that_was_ended_at_a_ceiling_is_growing_when_compared),
        IN_SCRATCH(gauges_that_multiply_up_to_the_limit_are_growing),
        IN_SCRATCH(a_leak_in_a_class_that_shrinks_does_not_pass),
        IN_SCRATCH(one_leaking_test_of_many_does_not_pass),
        IN_SCRATCH(a_load_that_stops_arriving_earns_no_pass),
        IN_SCRATCH(a_process_that_is_killed_in_the_extension_keeps_its_finding),
        IN_SCRATCH(workers_that_are_replaced_are_judged),
        IN_SCRATCH(a_pass_counts_the_children_that_it_did_not_judge),
        IN_SCRATCH(a_running_process_is_judged_from_proc_and_left_alone),
        IN_SCRATCH(a_slow_starter_is_driven_once_it_is_ready),
        IN_SCRATCH(nothing_that_a_scenario_or_a_driver_starts_outlives_the_run),
    };
    return cmocka_run_group_tests(table, plim_test_enter_scratch, plim_test_leave_scratch) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
