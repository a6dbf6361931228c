/* The command, against scripted servers. A driver that does nothing makes the rounds instant. */
#include "harness/sources/scrape/tests/server.h"
#include "harness/testing/testing.h"

#include <string.h>

#define ROUNDS "--drive true --ops-per-round 100 --rounds 40"
#define TOKEN "t0ken-of-the-test"

static struct server server;
static struct server elsewhere;

/* Gives the JSON of scraping /metrics. */
static const char *scrape(handler *handle, int status, const char *options)
{
    server_start(&server, handle);
    const struct plim_test_run run = plim_test_expect(
        status, "plimsoll scrape 127.0.0.1:%d/metrics --json - %s", server.port, options);
    server_stop(&server);
    return run.out;
}

static json_t *result_of(const char *json)
{
    return plim_test_find(plim_test_json(json), "results/0");
}

static int steady(const struct request *request)
{
    fprintf(request->body,
            "# HELP go_goroutines Goroutines.\n# TYPE go_goroutines gauge\n"
            "go_memstats_heap_alloc_bytes 5.38e+07\ngo_goroutines 9\nprocess_open_fds 7\n"
            "workqueue_depth{name=\"a\"} %d\nscheduler_pending_pods{queue=\"active\"} NaN\n"
            "# TYPE adds counter\nadds %d\ncache_entries %d\n",
            request->number % 3, request->number, request->number);
    return 200;
}

static int backlog(const struct request *request)
{
    fprintf(request->body, "workqueue_depth{name=\"b\"} %d\n", 5 * request->number);
    return steady(request);
}

static int label_leak(const struct request *request)
{
    for (int i = 0; i < request->number; i++)
        fprintf(request->body, "requests_total{path=\"/%d\"} 1\n", i);
    return steady(request);
}

static void the_default_gauges_are_judged_and_counters_are_not(void **state)
{
    (void)state;
    json_t *result = result_of(scrape(steady, 0, ROUNDS));
    assert_int_equal(server.requests, 41);
    assert_near(plim_test_number(result, "ops"), 4000, 0);
    assert_near(plim_test_number(result, "series/heap_bytes/last"), 53800000, 0);
    assert_near(plim_test_number(result, "series/goroutines/last"), 9, 0);
    assert_near(plim_test_number(result, "series/fds/last"), 7, 0);
    assert_int_equal(json_array_size(plim_test_find(result, "series")), 5);

    result = result_of(scrape(backlog, 1, ROUNDS));
    assert_near(plim_test_number(result, "series/workqueue_depth{name=\"b\"}/per_op"), 0.05, 1e-6);
    assert_string_equal(plim_test_string(result, "series/workqueue_depth{name=\"a\"}/verdict"),
                        "steady");

    result = result_of(scrape(label_leak, 1, ROUNDS));
    assert_near(plim_test_number(result, "series/metric_series/per_op"), 0.01, 1e-6);
}

static void other_gauges_are_judged_by_name(void **state)
{
    (void)state;
    json_t *result = result_of(scrape(steady, 1, ROUNDS " --metric 'cache_*'"));
    assert_string_equal(plim_test_string(result, "series/cache_entries/verdict"), "growing");
    assert_contains(scrape(steady, 2, ROUNDS " --metric adds"), "is not a gauge");
    assert_contains(scrape(steady, 2, ROUNDS " --metric cache_entires"),
                    "did you mean 'cache_entries'");
}

static void without_a_driver_rates_are_per_second(void **state)
{
    (void)state;
    json_t *result = result_of(scrape(backlog, 1, "--every 5ms --rounds 40"));
    assert_true(json_is_null(plim_test_find(result, "series/workqueue_depth{name=\"b\"}/per_op")));
    assert_true(plim_test_number(result, "series/workqueue_depth{name=\"b\"}/per_second") > 0);
    scrape(steady, 0, "--every 5ms --for 50ms --inconclusive=pass");
    assert_in_range(server.requests, 2, 12);
}

static int uncollected(const struct request *request)
{
    fprintf(request->body, "go_gc_duration_seconds_count 3\ngo_memstats_heap_alloc_bytes %d\n",
            1000000 + 20000 * request->number);
    return 200;
}

static void garbage_that_go_has_yet_to_collect_is_no_leak(void **state)
{
    (void)state;
    assert_contains(scrape(uncollected, 3, ROUNDS), "collected garbage so rarely");
}

static int flaky(const struct request *request)
{
    if (request->number % 8 == 4)
        return fputs("<html>Bad gateway</html>", request->body) >= 0 ? 200 : 500;
    return request->number % 8 == 0 ? 503 : steady(request);
}

static int dying(const struct request *request)
{
    return request->number < 30 ? steady(request) : 503;
}

static int dying_of_growth(const struct request *request)
{
    return request->number < 30 ? backlog(request) : 503;
}

static void a_failed_scrape_is_a_gap_and_a_dead_service_no_pass(void **state)
{
    (void)state;
    const char *json = scrape(flaky, 0, ROUNDS);
    assert_contains(json, "11 of 41 scrapes");
    assert_near(plim_test_number(result_of(json), "series/goroutines/first"), 9, 0);
    assert_near(plim_test_number(result_of(json), "series/goroutines/last"), 9, 0);
    assert_contains(scrape(dying, 2, ROUNDS), "stopped answering: it answers with HTTP status 503");
    assert_contains(scrape(dying_of_growth, 1, ROUNDS), "stopped answering");
}

static int leaking_until_killed(const struct request *request)
{
    fprintf(request->body, "process_start_time_seconds %d\nprocess_open_fds %d\n",
            1800000000 + request->number / 30 * 60, 10 + request->number % 30);
    return 200;
}

static int restarted_larger(const struct request *request)
{
    fprintf(request->body, "adds_total %d\nprocess_open_fds %d\n", request->number % 30,
            request->number < 30 ? 10 : 50);
    return 200;
}

static void a_restart_neither_hides_a_leak_nor_makes_one(void **state)
{
    (void)state;
    const char *json =
        scrape(leaking_until_killed, 1, "--drive true --ops-per-round 1 --rounds 130");
    assert_contains(json, "restarted 4 times");
    assert_near(plim_test_number(result_of(json), "series/fds/per_op"), 1, 1e-6);
    assert_contains(scrape(restarted_larger, 0, ROUNDS), "restarted once");
    const char *stored = plim_test_expect(0, "plimsoll report --json -").out;
    assert_int_equal(json_array_size(plim_test_find(plim_test_json(stored), "results")), 1);
}

static int missing(const struct request *request)
{
    return strstr(request->text, "GET /metrics ") != NULL ? steady(request) : 404;
}

static int login_page(const struct request *request)
{
    fputs("<!doctype html><title>Sign in</title>", request->body);
    return 200;
}

static void an_endpoint_that_never_answers_is_an_error(void **state)
{
    (void)state;
    assert_contains(scrape(NULL, 2, "--every 10ms --rounds 2 --timeout 50ms"), "never answered");
    assert_contains(scrape(login_page, 2, "--every 1h --for 8h"), "an HTML page");

    server_reserve(&server);
    assert_contains(
        plim_test_expect(2, "plimsoll scrape 127.0.0.1:%d --for 100ms", server.port).out,
        "accepts");
    server_stop(&server);

    server_start(&server, missing);
    assert_contains(
        plim_test_expect(
            2,
            "plimsoll scrape 127.0.0.1:%d/metrics 127.0.0.1:%d/debug/pprof/heap --json - " ROUNDS,
            server.port, server.port)
            .out,
        "status 404");
    assert_contains(
        plim_test_expect(0, "plimsoll scrape 127.0.0.1:%d --json - " ROUNDS, server.port).out,
        "/debug/pprof/heap is left out");
    server_stop(&server);
}

static void a_driver_that_fails_or_hangs_is_an_error(void **state)
{
    (void)state;
    assert_contains(scrape(steady, 2, "--drive 'echo load; test $PLIMSOLL_ROUND -lt 30'"),
                    "the driver exited with status 1 in round 30");
    assert_contains(scrape(steady, 2, "--drive 'sleep 600' --timeout 200ms"), "time limit passed");
}

static void a_signal_ends_it_with_a_verdict_and_a_kill_loses_nothing(void **state)
{
    (void)state;
    assert_contains(
        scrape(backlog, 1, "--drive '[ $PLIMSOLL_ROUND -lt 40 ] || kill $PPID' --for 1h"),
        "ended by SIGTERM");
    scrape(backlog, 137,
           "--store killed.db --for 1h --ops-per-round 100 --drive "
           "'case $PLIMSOLL_ROUND in 40) sleep 1.1;; 41) kill -9 $PPID;; esac'");
    plim_test_expect(1, "plimsoll report --store killed.db");
}

static int guarded(const struct request *request)
{
    if (strstr(request->text, "GET /metrics") != NULL) {
        fputs("Location: /moved\r\n", request->headers);
        return 307;
    }
    fputs("workqueue_depth{echo=\"" TOKEN "\"} 1\n", request->body);
    const bool known = strstr(request->text, "\nAuthorization: Bearer " TOKEN "\r") != NULL ||
                       strstr(request->text, "\nAuthorization: Basic bWU6aHVudGVyMg==\r") != NULL;
    return known ? steady(request) : 401;
}

#define ALL_OUTPUTS \
    "--store out/db --json out/j --junit out/x --markdown out/m --sarif out/s --html out/h"

static void credentials_are_sent_but_never_shown_or_kept(void **state)
{
    (void)state;
    assert_contains(scrape(guarded, 2, ROUNDS), "status 401; --token-file");
    plim_test_write("token", "\xef\xbb\xbf" TOKEN "\r\n");
    server_start(&server, guarded);
    plim_test_expect(0,
                     "mkdir out && plimsoll scrape 127.0.0.1:%d/metrics --token-file token --drive "
                     "': " TOKEN "' " ALL_OUTPUTS " >out/log 2>&1",
                     server.port);
    plim_test_expect(1, "grep -r " TOKEN " out");
    plim_test_expect(
        0,
        "plimsoll scrape 'http://me:hunter2@127.0.0.1:%d/metrics?api_key=hunter2' " ROUNDS
        " " ALL_OUTPUTS " >out/log 2>&1",
        server.port);
    plim_test_expect(2, "plimsoll scrape 'http://me:hunter2/x@127.0.0.1:%d' --for 1s 2>>out/log",
                     server.port);
    plim_test_expect(1, "grep -r hunter2 out");
    assert_contains(plim_test_read("out/j"), "http://***@127.0.0.1");
    server_stop(&server);
}

static int leading_away(const struct request *request)
{
    fprintf(request->headers, "Location: http://127.0.0.1:%d/metrics\r\n", elsewhere.port);
    return 302;
}

static int circling(const struct request *request)
{
    fputs("Location: /metrics\r\n", request->headers);
    return 302;
}

static void a_redirect_to_another_server_is_not_followed(void **state)
{
    (void)state;
    server_start(&elsewhere, steady);
    assert_contains(scrape(leading_away, 2, ROUNDS), "no redirect to another host or port");
    server_stop(&elsewhere);
    assert_int_equal(elsewhere.requests, 0);
    assert_contains(scrape(circling, 2, ROUNDS), "redirects more than 5 times");
}

static void each_service_has_a_result_of_its_own(void **state)
{
    (void)state;
    server_start(&server, steady);
    server_start(&elsewhere, backlog);
    json_t *report = plim_test_json(
        plim_test_expect(
            1, "plimsoll scrape 127.0.0.1:%d/metrics 127.0.0.1:%d/metrics --json - " ROUNDS,
            server.port, elsewhere.port)
            .out);
    server_stop(&server);
    server_stop(&elsewhere);
    assert_string_equal(plim_test_string(report, "results/0/verdict"), "steady");
    assert_string_equal(plim_test_string(report, "results/1/verdict"), "growing");
}

static void bad_usage_is_refused_before_any_request(void **state)
{
    static const struct {
        const char *options, *want;
    } cases[] = {
        {"", "say when to sample"},
        {"--every 1m --for 1s", "--every 1 min is longer than --for 1 s"},
        {"--every 1s --ops-per-round 5", "--ops-per-round counts the work of --drive"},
        {"--drive ' '", "--drive needs a command"},
        {"--for 1s --token-file absent", "cannot open 'absent'"},
        {"--for 1s --token-file two", "two: it must hold one token"},
        {"--for 1s --ca-file absent", "cannot open 'absent'"},
        {"--for 1s file:///two", "only http and https"},
    };
    (void)state;
    plim_test_write("two", "first\nX-Second: header\n");
    server_start(&server, steady);
    for (size_t i = 0; i < PLIM_LEN(cases); i++)
        assert_contains(
            plim_test_expect(2, "plimsoll scrape 127.0.0.1:%d %s", server.port, cases[i].options)
                .err,
            cases[i].want);
    server_stop(&server);
    assert_int_equal(server.requests, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_gauges_are_judged_and_counters_are_not),
        cmocka_unit_test(other_gauges_are_judged_by_name),
        cmocka_unit_test(without_a_driver_rates_are_per_second),
        cmocka_unit_test(garbage_that_go_has_yet_to_collect_is_no_leak),
        cmocka_unit_test(a_failed_scrape_is_a_gap_and_a_dead_service_no_pass),
        cmocka_unit_test(a_restart_neither_hides_a_leak_nor_makes_one),
        cmocka_unit_test(an_endpoint_that_never_answers_is_an_error),
        cmocka_unit_test(a_driver_that_fails_or_hangs_is_an_error),
        cmocka_unit_test(a_signal_ends_it_with_a_verdict_and_a_kill_loses_nothing),
        cmocka_unit_test(credentials_are_sent_but_never_shown_or_kept),
        cmocka_unit_test(a_redirect_to_another_server_is_not_followed),
        cmocka_unit_test(each_service_has_a_result_of_its_own),
        cmocka_unit_test(bad_usage_is_refused_before_any_request),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
