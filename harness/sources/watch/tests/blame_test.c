/* What a site says of a real program's growth. */
#include "harness/sources/watch/tests/watching.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        WATCH_TEST(growth_inside_a_library_is_one_site_at_the_call),
        WATCH_TEST(a_program_that_deletes_itself_keeps_its_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
