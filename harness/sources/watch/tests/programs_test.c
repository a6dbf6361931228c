/* Programs with awkward habits are measured, and behave as they would alone. */
#include "harness/sources/watch/tests/watching.h"

#define SERVER_IS_GONE "! kill -0 $(cat pid) 2>/dev/null"
/* Waits for the given file, for a minute at most. */
#define AWAIT(test) \
    "n=0; until " test "; do sleep 0.05; n=$((n+1)); [ $n -lt 1200 ] || exit 99; done; "

/* The sound twin passes, and the leak is found at its rate and line. */
static void check_twins(const char *options, const char *program)
{
    report_of(0, WATCH "%s -- %s", options, program);
    plim_test_expect(0, SERVER_IS_GONE);
    json_t *result =
        plim_test_find(report_of(1, WATCH "%s -- %s leak", options, program), "results/server");
    assert_non_null(result);
    assert_near(plim_test_number(result, "series/heap_bytes/per_op"), 4.8, 0.3);
    assert_blamed(result, "heap_bytes", "server.c");
}

static void marks_make_rounds_and_do_nothing_alone(void **state)
{
    (void)state;
    assert_string_equal(plim_test_expect(0, SERVER " marks").err, "");
    check_twins("", SERVER " marks");
    json_t *result = first_result(report_of(1, WATCH "--rounds 12 " SERVER " marks gauge-leak"));
    assert_near(plim_test_number(result, "ops"), 1200, 0);
    assert_near(plim_test_number(result, "series/sessions/last"), 12, 0);
    assert_near(plim_test_number(result, "series/threads/last"), 1, 0);
}

static void a_driver_makes_rounds_and_the_program_gets_sigterm(void **state)
{
    (void)state;
    check_twins(POKED, SERVER);
    plim_test_expect(0, "test -f terminated");
}

static void a_timer_makes_rounds(void **state)
{
    (void)state;
    json_t *report = report_of(1, WATCH "--every 40ms --rounds 40 -- sh -c \"" SERVER
                                        " leak & while :; do " SERVER " poke; done\"");
    json_t *result = plim_test_find(report, "results/server");
    assert_true(json_is_null(plim_test_find(result, "series/heap_bytes/per_op")));
    assert_true(plim_test_number(result, "series/heap_bytes/per_second") > 0);
    assert_blamed(result, "heap_bytes", "server.c");
}

static void a_run_without_a_length_is_short_when_all_is_clear(void **state)
{
    (void)state;
    json_t *report = report_of(0, WATCH "--drive \"" SERVER " poke\" --ops-per-round 1 " SERVER);
    assert_near(plim_test_number(report, "results/server/ops"), 60, 0);
    assert_string_equal(plim_test_string(report, "notes/0"), "1 process was measured.");
}

static void a_daemon_is_followed_and_stopped(void **state)
{
    (void)state;
    check_twins(POKED, SERVER " daemon");
}

static void closing_every_descriptor_loses_nothing(void **state)
{
    (void)state;
    check_twins(POKED, SERVER " close");
    check_twins("", SERVER " marks close");
}

static void exec_and_wrapper_scripts_are_followed(void **state)
{
    (void)state;
    plim_test_write("exec.sh", "sleep 0.1; exec \"$@\"\n");
    plim_test_write("wait.sh", "\"$@\"; echo done\n");
    check_twins(POKED, "sh exec.sh " SERVER);
    check_twins(POKED, "sh wait.sh " SERVER);
}

static void a_fork_storm_neither_hangs_nor_counts(void **state)
{
    (void)state;
    json_t *report = report_of(0, WATCH POKED SERVER " storm threads");
    assert_int_equal(json_array_size(plim_test_find(report, "results")), 1);
}

static void a_program_goes_on_and_ends_without_its_main_thread(void **state)
{
    (void)state;
    json_t *result = first_result(report_of(1, WATCH POKED SERVER " main-exit fd-leak"));
    assert_near(plim_test_number(result, "series/fds/per_op"), 0.01, 1e-9);

    plim_test_write("load.sh", "(for i in $(seq 20); do sleep 0.05; until " SERVER
                               " poke; do sleep 0.05; done; done) &\n"
                               "exec " SERVER " main-exit twenty\n");
    assert_contains(plim_test_sh(WATCH "--every 20ms --for 5m sh load.sh").out,
                    "exited with status 0");
}

static void calls_that_need_a_single_thread_work(void **state)
{
    (void)state;
    if (plim_test_sh(SERVER " marks unshare").status != 0)
        skip(); /* a container may forbid unshare() */
    report_of(0, WATCH POKED SERVER " unshare");
}

static void dropping_privileges_loses_nothing(void **state)
{
    (void)state;
    need_root();
    check_twins(POKED, SERVER " drop");
}

static void a_leak_is_blamed_where_jemalloc_can_write_no_profile(void **state)
{
    (void)state;
    need_root();
    check_twins(POKED, SERVER " jail");
}

static void a_full_cache_is_not_blamed_for_a_leak_beside_it(void **state)
{
    (void)state;
    check_twins("--drive \"" SERVER " poke\" --ops-per-round 100 --rounds 48", SERVER " cache");
    check_twins("", SERVER " marks cache");
    assert_contains(plim_test_expect(1, WATCH "--rounds 12 " SERVER " marks cache leak").out,
                    "is uncertain");
}

static void a_table_that_doubles_is_blamed_before_a_smaller_leak_beside_it(void **state)
{
    (void)state;
    json_t *result = first_result(report_of(
        1, WATCH "--drive \"" SERVER " poke\" --ops-per-round 100 " SERVER " table leak"));
    assert_string_equal(plim_test_string(result, "sites/0/function"), "enlist");
    assert_string_equal(plim_test_string(result, "sites/1/function"), "lose");
    assert_near(plim_test_number(result, "sites/1/per_op"), 4.8, 0.3);
}

static void exceptions_unwind_and_names_are_demangled(void **state)
{
    (void)state;
    json_t *report = report_of(1, WATCH "'" FIXTURES "/exceptions'");
    assert_string_equal(plim_test_string(report, "results/0/sites/0/function"),
                        "shop::Cache::remember");
}

static void an_unloaded_library_is_told_from_the_one_in_its_place(void **state)
{
    (void)state;
    json_t *report = report_of(1, "cd '" FIXTURES "' && " WATCH "./loader ./leaking.so ./sound.so");
    assert_string_equal(plim_test_string(report, "results/0/sites/0/function"), "allocate_leaking");
}

static void its_own_preload_and_options_are_kept(void **state)
{
    (void)state;
    const struct plim_test_run run = plim_test_expect(
        0, "cp '" FIXTURES "/sound.so' '" FIXTURES "/loader' . && PLUGIN_ANNOUNCES=1 "
           "LD_PRELOAD=./sound.so MALLOC_CONF=junk:alloc,prof:false plimsoll watch ./loader");
    assert_contains(run.err, "preloaded into ./loader");
    assert_contains(run.out, "junk is alloc");
}

static void it_keeps_its_streams_and_its_terminal(void **state)
{
    (void)state;
    plim_test_write("echo.sh",
                    "read -r line; echo \"out $line\"; echo \"err $line\" >&2\n"
                    "echo third >&3; test -t 0 && echo terminal; exec " SERVER " marks\n");
    const struct plim_test_run run =
        plim_test_expect(0, "echo typed | plimsoll watch --no-store sh echo.sh 3>&1");
    assert_contains(run.out, "out typed\nthird\n");
    assert_contains(run.err, "err typed");
    plim_test_need("script");
    assert_contains(
        plim_test_expect(0, "echo typed | script -qec 'plimsoll watch sh echo.sh 3>&1' log").out,
        "terminal");
}

#define IGNORING "env --ignore-signal=INT,CHLD "

static void it_inherits_ignored_signals_and_a_failing_driver_still_shows(void **state)
{
    (void)state;
    const char *alone = plim_test_expect(0, IGNORING "grep SigIgn /proc/self/status").out;
    assert_contains(plim_test_sh(IGNORING "plimsoll watch grep SigIgn /proc/self/status").out,
                    alone);
    assert_contains(
        plim_test_expect(2, IGNORING "plimsoll watch --json - --drive 'exit 7' sleep 60").out,
        "status 7");
}

static void a_stripped_program_uses_its_debug_file(void **state)
{
    (void)state;
    plim_test_need("objcopy");
    plim_test_expect(0, "objcopy --only-keep-debug " SERVER " server.debug && "
                        "objcopy --strip-all --add-gnu-debuglink=server.debug " SERVER " server");
    assert_blamed(first_result(report_of(1, WATCH "./server marks leak")), "heap_bytes",
                  "server.c");
    json_t *bare = report_of(1, "rm server.debug && " WATCH "./server marks leak");
    assert_contains(plim_test_string(bare, "results/0/sites/0/function"), "server+0x");
}

static void growth_up_to_the_cap_is_a_finding(void **state)
{
    (void)state;
    json_t *result = first_result(report_of(1, WATCH POKED "--max-memory 50MiB " SERVER " flood"));
    assert_contains(plim_test_string(result, "reason"), "memory cap");
    assert_blamed(result, "heap_bytes", "server.c");
}

#define LONG_RUN                                                                \
    "plimsoll watch --json out.json --metrics m.prom --store runs.db --for 8h " \
    "--drive \"" SERVER " poke && touch round\\$PLIMSOLL_ROUND\" " SERVER " daemon leak & "

static void a_signal_ends_a_soak_with_a_verdict(void **state)
{
    (void)state;
    plim_test_expect(1, LONG_RUN AWAIT("test -f round40") "kill -INT $!; wait $!");
    assert_blamed(first_result(plim_test_json(plim_test_read("out.json"))), "heap_bytes",
                  "server.c");
    assert_contains(plim_test_read("m.prom"), "server");
    plim_test_expect(0, SERVER_IS_GONE);
}

static void a_killed_soak_keeps_its_samples_and_leaves_no_process(void **state)
{
    (void)state;
    plim_test_expect(
        0, LONG_RUN AWAIT("test -f round40") "sleep 1.2; kill -KILL $!; " AWAIT(SERVER_IS_GONE));
    json_t *report = plim_test_json(plim_test_sh("plimsoll report --store runs.db --json -").out);
    assert_string_equal(plim_test_string(report, "results/server/verdict"), "growing");
}

/* The driver is no descendant, and a process with another secret is not believed either. */
static void only_the_program_with_its_secret_is_heard(void **state)
{
    (void)state;
    plim_test_write("leak.sh", "export -p | grep -E ' (LD_PRELOAD|MALLOC_CONF|PLIMSOLL_WATCH)=' "
                               ">settings; exec " SERVER "\n");
    plim_test_write("drive.sh", "[ $PLIMSOLL_ROUND = 1 ] && (. ./settings; exec setsid sleep 3) &\n"
                                "sleep 0.02; " SERVER " poke\n");
    json_t *report = report_of(0, WATCH "--drive 'sh drive.sh' --rounds 12 sh leak.sh");
    assert_string_equal(plim_test_string(report, "notes/0"), "1 process was measured.");

    plim_test_write("wrong.sh",
                    "PLIMSOLL_WATCH=$(echo $PLIMSOLL_WATCH | sed 's/./x/40') exec " SERVER
                    " marks\n");
    assert_contains(plim_test_expect(2, WATCH "sh wrong.sh").out, "No round was marked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(marks_make_rounds_and_do_nothing_alone),
        WATCH_TEST(a_driver_makes_rounds_and_the_program_gets_sigterm),
        WATCH_TEST(a_timer_makes_rounds),
        WATCH_TEST(a_run_without_a_length_is_short_when_all_is_clear),
        WATCH_TEST(a_daemon_is_followed_and_stopped),
        WATCH_TEST(closing_every_descriptor_loses_nothing),
        WATCH_TEST(exec_and_wrapper_scripts_are_followed),
        WATCH_TEST(a_fork_storm_neither_hangs_nor_counts),
        WATCH_TEST(a_program_goes_on_and_ends_without_its_main_thread),
        WATCH_TEST(calls_that_need_a_single_thread_work),
        WATCH_TEST(dropping_privileges_loses_nothing),
        WATCH_TEST(a_leak_is_blamed_where_jemalloc_can_write_no_profile),
        WATCH_TEST(a_full_cache_is_not_blamed_for_a_leak_beside_it),
        WATCH_TEST(a_table_that_doubles_is_blamed_before_a_smaller_leak_beside_it),
        WATCH_TEST(exceptions_unwind_and_names_are_demangled),
        WATCH_TEST(an_unloaded_library_is_told_from_the_one_in_its_place),
        WATCH_TEST(its_own_preload_and_options_are_kept),
        WATCH_TEST(it_keeps_its_streams_and_its_terminal),
        WATCH_TEST(it_inherits_ignored_signals_and_a_failing_driver_still_shows),
        WATCH_TEST(a_stripped_program_uses_its_debug_file),
        WATCH_TEST(growth_up_to_the_cap_is_a_finding),
        WATCH_TEST(a_signal_ends_a_soak_with_a_verdict),
        WATCH_TEST(a_killed_soak_keeps_its_samples_and_leaves_no_process),
        WATCH_TEST(only_the_program_with_its_secret_is_heard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
