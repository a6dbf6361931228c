/* What a site says of a real program's growth. */
#include "harness/sources/watch/tests/watching.h"

#include <fnmatch.h>
#include <string.h>

static void growth_inside_a_library_is_one_site_at_the_call(void **state)
{
    (void)state;
    json_t *result = first_result(report_of(1, WATCH "'" FIXTURES "/library-user'"));
    assert_blamed(result, "heap_bytes", "library_user.c");
    assert_string_equal(plim_test_string(result, "sites/0/call"), "json_loads");
    assert_near(plim_test_number(result, "sites/0/share"), 1, 0.01);
}

static void a_program_that_deletes_itself_keeps_its_lines(void **state)
{
    (void)state;
    json_t *report =
        report_of(1, "cp '" FIXTURES "/library-user' brief && " WATCH "./brief delete");
    assert_blamed(first_result(report), "heap_bytes", "library_user.c");
}

static json_t *site_of(json_t *result, const char *series)
{
    json_t *sites = plim_test_find(result, "sites");
    size_t i = 0;
    while (i < json_array_size(sites) &&
           strcmp(plim_test_string(json_array_get(sites, i), "series"), series) != 0)
        i++;
    if (i == json_array_size(sites))
        fail_msg("%s has no site: %s", series, plim_test_string(result, "reason"));
    return json_array_get(sites, i);
}

static void what_the_kernel_holds_has_a_line_and_a_description(void **state)
{
    static const struct {
        const char *kind, *series, *function, *what;
    } cases[] = {
        {"file", "fds", "create_file", "/*/upload-\\*"},
        {"socket", "fds", "keep_socket", "TCP socket, closed by its peer, accepted on 127.0.0.1:*"},
        {"watch", "inotify_watches", "keep_watch", "inotify watch on descriptor *"},
        {"mapping", "mapped_bytes", "keep_mapping", "/*/upload-\\*"},
        {"guard", "mappings", "keep_guard", "anonymous memory"},
        {"hole", "mappings", "keep_hole", "anonymous memory"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        report_of(0, WATCH "'" FIXTURES "/kernel-objects' %s sound", cases[i].kind);
        json_t *report = report_of(1, WATCH "'" FIXTURES "/kernel-objects' %s leak", cases[i].kind);
        json_t *site = site_of(first_result(report), cases[i].series);
        assert_string_equal(plim_test_string(site, "function"), cases[i].function);
        assert_near(plim_test_number(site, "share"), 1, 0.02);
        if (fnmatch(cases[i].what, plim_test_string(site, "what"), 0) != 0)
            fail_msg("%s is \"%s\"", cases[i].kind, plim_test_string(site, "what"));
    }
}

static void the_store_keeps_the_call_and_the_description(void **state)
{
    (void)state;
    plim_test_expect(1, "plimsoll watch '" FIXTURES "/library-user'");
    json_t *stored = plim_test_json(plim_test_sh("plimsoll report --json -").out);
    assert_string_equal(plim_test_string(stored, "results/0/sites/0/call"), "json_loads");
    plim_test_expect(1, "plimsoll watch '" FIXTURES "/kernel-objects' file leak");
    assert_contains(plim_test_sh("plimsoll report").out, "/upload-*");
    assert_contains(plim_test_sh("plimsoll report --html -").out, "/upload-*");
    assert_contains(plim_test_sh("plimsoll report --sarif -").out, "/upload-*");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(growth_inside_a_library_is_one_site_at_the_call),
        WATCH_TEST(a_program_that_deletes_itself_keeps_its_lines),
        WATCH_TEST(what_the_kernel_holds_has_a_line_and_a_description),
        WATCH_TEST(the_store_keeps_the_call_and_the_description),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
