/* The soak, through the real program and probe.    Usage: soak-test [KILLS] */
#include "harness/runs/store/store.h"
#include "harness/testing/testing.h"
#include "harness/util/child.h"
#include "harness/util/interrupt.h"
#include "harness/util/random.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENARIOS PLIM_BUILD_DIR "/tests/soak.so"
#define SOAK "plimsoll soak '" SCENARIOS "' "

enum {
    PATIENCE_SECONDS = 300
};

static long kills = 4;

static double line_of(const char *marker)
{
    return strtod(
        plim_test_expect(0, "grep -n '%s' '%s/harness/sources/scenario/tests/fixtures/soak.c'",
                         marker, PLIM_SOURCE_DIR)
            .out,
        NULL);
}

static json_t *result_of(struct plim_test_run run)
{
    return plim_test_find(plim_test_json(run.out), "results/0");
}

/* The operations of a result that the metrics announce, which have therefore been committed. */
static double announced_ops(int result)
{
    FILE *in = fopen("m.prom", "re");
    double ops = 0;
    char line[256];
    while (in != NULL && fgets(line, sizeof line, in) != NULL) {
        if (strstr(line, "plimsoll_operations{") == line && result-- == 0)
            ops = strtod(strrchr(line, ' '), NULL);
    }
    if (in != NULL)
        fclose(in);
    return ops;
}

/* Starts a soak of an hour that writes out.json, and waits until its last result has `ops`. */
static struct plim_child start_soak(const char *words, int results, double ops)
{
    remove("m.prom");
    char *command = plim_format("exec '%s' soak '%s' %s --for 1h --metrics m.prom --json out.json",
                                PLIM_PROGRAM, SCENARIOS, words);
    const int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const struct plim_launch launch = {
        .argv = (const char *const[]){"sh", "-c", command, NULL},
        .env = (const char *const[]){"GITHUB_STEP_SUMMARY", NULL},
        .stdout_fd = log,
        .stderr_fd = log,
    };
    struct plim_child process;
    struct plim_error err;
    assert_int_equal(plim_child_start(&process, &launch, &err), 0);
    close(log);
    free(command);
    for (const double deadline = plim_now() + PATIENCE_SECONDS; announced_ops(results - 1) < ops;) {
        if (plim_wait_readable(process.exit_fd, plim_now() + 0.01) == 0 || plim_now() > deadline)
            fail_msg("the soak did not get far: %s", plim_test_read("log"));
    }
    return process;
}

/* Signal 0 leaves it to end by itself. */
static int end_soak(struct plim_child *process, int signal_number)
{
    kill(process->pid, signal_number);
    plim_wait_readable(process->exit_fd, plim_now() + PATIENCE_SECONDS);
    const int status = plim_child_stop(process);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void expect_sound_store(void)
{
    struct plim_store store;
    struct plim_error err;
    if (plim_store_open(&store, NULL, PLIM_ACCESS_READ, &err) < 0)
        fail_msg("%s", err.message);
    sqlite3_stmt *check = plim_database_query(&store.db, "PRAGMA integrity_check", 0);
    assert_true(plim_database_next(&store.db, check));
    assert_string_equal(plim_database_text(check, 0), "ok");
    plim_store_close(&store);
}

static void virtual_time_passes_at_the_nominal_rate_and_repeats(void **state)
{
    (void)state;
    json_t *result = result_of(plim_test_expect(0, SOAK "sound --for 10m --virtual --json -"));
    assert_near(plim_test_number(result, "ops"), 600000, 600000 * 0.005);
    json_t *again =
        result_of(plim_test_expect(0, "%s --json -", plim_test_string(result, "reproduce")));
    assert_near(plim_test_number(again, "ops"), plim_test_number(result, "ops"), 0);
    assert_contains(plim_test_expect(2, SOAK "timeless --for 1h --virtual").out, "stands still");
    assert_contains(plim_test_expect(2, SOAK "sound").err, "--for");
}

static void wall_time_is_shared_by_the_turns_and_metrics_are_valid(void **state)
{
    (void)state;
    const double began = plim_now();
    plim_test_expect(0, SOAK "sound timeless --for 1s --jobs 1 --metrics m.prom");
    assert_true(plim_now() - began >= 1);
    assert_contains(plim_test_read("m.prom"), "plimsoll_status 0\n");
    assert_contains(plim_test_expect(2, SOAK "sound --for 1h --metrics absent/m.prom").err,
                    "absent/m.prom");
    plim_test_need("promtool");
    plim_test_expect(0, "promtool check metrics < m.prom");
}

static void idle_phases_do_not_hide_a_backlog(void **state)
{
    (void)state;
    json_t *result = result_of(plim_test_expect(1, SOAK "backlog --for 2m --virtual --json -"));
    assert_string_equal(plim_test_string(result, "kind"), "backlog");
    assert_near(plim_test_number(result, "series/heap_bytes/per_op"), 24, 0.24);
}

static void growth_up_to_the_memory_cap_is_a_finding_with_its_line(void **state)
{
    (void)state;
    json_t *result = result_of(plim_test_expect(
        1, SOAK "phases --set phase=0 --ops 100M --for 1h --max-memory 16MiB --json -"));
    assert_contains(plim_test_string(result, "reason"), "memory cap");
    assert_near(plim_test_number(result, "sites/0/line"), line_of("/. PHASE"), 0);
}

static void a_leak_of_bursts_or_of_idling_alone_is_found_at_its_line(void **state)
{
    (void)state;
    plim_test_expect(0, "plimsoll run '%s' phases", SCENARIOS);
    for (int phase = 1; phase <= 2; phase++) {
        json_t *result = result_of(
            plim_test_expect(1, SOAK "phases --set phase=%d --for 5m --virtual --json -", phase));
        assert_near(plim_test_number(result, "sites/0/line"), line_of("/. PHASE"), 0);
    }
}

static void a_signal_ends_it_with_a_verdict_and_a_line(void **state)
{
    (void)state;
    struct plim_child soak = start_soak("sound", 1, 20000);
    plim_test_expect(0, "plimsoll report");
    assert_int_equal(end_soak(&soak, SIGINT), 0);
    assert_contains(plim_test_read("log"), "by SIGINT");

    soak = start_soak("sound --fault leak", 1, 20000);
    assert_int_equal(end_soak(&soak, SIGTERM), 1);
    json_t *json = plim_test_json(plim_test_read("out.json"));
    assert_near(plim_test_number(json, "results/0/sites/0/line"), line_of("/. LEAK"), 0);
}

static void warm_up_that_is_cut_short_is_no_finding(void **state)
{
    (void)state;
    struct plim_child soak = start_soak("warming", 1, 100000);
    assert_int_equal(end_soak(&soak, SIGTERM), 3);
    soak = start_soak("warming", 1, 100000);
    end_soak(&soak, SIGKILL);
    plim_test_expect(3, "plimsoll report");
}

static void kills_lose_nothing_that_was_committed(void **state)
{
    (void)state;
    struct plim_random random = {1};
    for (long i = 0; i < kills; i++) {
        /* Several scenarios, so that a commit is under way for much of the time. */
        struct plim_child soak = start_soak("sound --fault leak --seeds 3", 3, 1);
        plim_wait_readable(-1, plim_now() + plim_random_unit(&random));
        assert_int_equal(end_soak(&soak, SIGKILL), 128 + SIGKILL);

        const struct plim_test_run report = plim_test_sh("plimsoll report --json -");
        json_t *json = plim_test_json(report.out);
        assert_near(plim_test_number(json, "run"), (double)i + 1, 0);
        for (int position = 0; position < 3; position++) {
            json_t *result = json_array_get(plim_test_find(json, "results"), (size_t)position);
            assert_true(plim_test_number(result, "ops") >= announced_ops(position));
            if (plim_test_number(result, "ops") >= 20000)
                assert_string_equal(plim_test_string(result, "verdict"), "growing");
        }
        expect_sound_store();
    }
}

static void a_full_disk_ends_it_and_what_was_recorded_is_judged(void **state)
{
    (void)state;
    struct plim_child soak = start_soak("sound --fault leak", 1, 20000);
    const struct rlimit no_room = {32768, 32768}; /* for the log, but not for the store */
    assert_int_equal(prlimit(soak.pid, RLIMIT_FSIZE, &no_room, NULL), 0);
    assert_int_equal(end_soak(&soak, 0), 2);
    assert_contains(plim_test_read("log"), "runs.db");
    assert_contains(plim_test_read("log"), "1 growing");
    expect_sound_store();
    json_t *result = result_of(plim_test_expect(1, "plimsoll report --json -"));
    assert_near(plim_test_number(result, "series/heap_bytes/per_op"), 0.48, 0.01);
}

static void a_crash_is_an_error_that_keeps_the_samples_and_spares_the_others(void **state)
{
    (void)state;
    plim_test_expect(2, SOAK "sound backlog --fault leak --fault crash --for 2m --virtual");
    const struct plim_test_run report = plim_test_expect(2, "plimsoll report --json -");
    json_t *json = plim_test_json(report.out);
    assert_contains(plim_test_string(json, "results/sound/reason"), "SIGABRT");
    assert_string_equal(plim_test_string(json, "results/sound/series/heap_bytes/verdict"),
                        "growing");
    assert_contains(report.err, "Up to then it was growing");
    assert_string_equal(plim_test_string(json, "results/backlog/kind"), "backlog");
}

static void shards_of_a_soak_merge_into_one_verdict(void **state)
{
    (void)state;
    for (int shard = 1; shard <= 3; shard++)
        plim_test_expect(shard == 2,
                         SOAK "sound backlog --for 1m --virtual --shard %d/3 --store %d.db", shard,
                         shard);
    assert_lacks(plim_test_expect(0, "plimsoll report ./3.db --junit -").out, "<error");
    assert_contains(plim_test_expect(2, "plimsoll merge 1.db 2.db").err, "shard 3 of 3 is missing");
    assert_contains(plim_test_expect(1, "plimsoll merge ?.db").out, "1 growing, 1 steady");
}

#define IN_SCRATCH(test) \
    cmocka_unit_test_setup_teardown(test, plim_test_enter_scratch, plim_test_leave_scratch)

/* ci/soak-faults tries all the faults, which takes too long for a test. */
static void what_a_burst_leaves_behind_is_found_too(void **state)
{
    (void)state;
    const char *out =
        plim_test_expect(
            1, "plimsoll soak --no-store '*/burst' --fault keep-peak-capacity --for 5m --virtual")
            .out;
    assert_contains(out, "growing (retention)  fifo/burst");
    assert_contains(out, "growing (retention)  scheduler/burst");
    assert_contains(out, "growing (retention)  workqueue/burst");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        kills = strtol(argv[1], NULL, 10);
        cmocka_set_test_filter("kills_*");
    }
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(virtual_time_passes_at_the_nominal_rate_and_repeats),
        IN_SCRATCH(wall_time_is_shared_by_the_turns_and_metrics_are_valid),
        IN_SCRATCH(idle_phases_do_not_hide_a_backlog),
        IN_SCRATCH(what_a_burst_leaves_behind_is_found_too),
        IN_SCRATCH(growth_up_to_the_memory_cap_is_a_finding_with_its_line),
        IN_SCRATCH(a_leak_of_bursts_or_of_idling_alone_is_found_at_its_line),
        IN_SCRATCH(a_signal_ends_it_with_a_verdict_and_a_line),
        IN_SCRATCH(warm_up_that_is_cut_short_is_no_finding),
        IN_SCRATCH(kills_lose_nothing_that_was_committed),
        IN_SCRATCH(a_full_disk_ends_it_and_what_was_recorded_is_judged),
        IN_SCRATCH(a_crash_is_an_error_that_keeps_the_samples_and_spares_the_others),
        IN_SCRATCH(shards_of_a_soak_merge_into_one_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
