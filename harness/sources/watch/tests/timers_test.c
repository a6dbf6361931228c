/* Pending timers in programs that were not built for plimsoll's own. */
#include "harness/sources/watch/tests/watching.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    OPS = 120 /* as in fixtures/timers.h */
};

static void need_fixture(const char *name)
{
    char *path = plim_format(FIXTURES "/%s", name);
    const bool built = access(path, X_OK) == 0;
    free(path);
    if (!built) {
        print_message("skipped: the headers of %s are not installed\n", name);
        skip();
    }
}

static void check_twins(const char *name, const char *program, const char *module)
{
    json_t *sound = first_result(report_of(0, WATCH "'" FIXTURES "/%s' sound %s", program, module));
    assert_near(plim_test_number(sound, "series/timers/peak"), 1, 0);
    assert_near(plim_test_number(sound, "series/timers/last"), 1, 0);

    json_t *leak = first_result(report_of(1, WATCH "'" FIXTURES "/%s' leak %s", program, module));
    assert_string_equal(plim_test_string(leak, "series/timers/verdict"), "growing");
    assert_near(plim_test_number(leak, "series/timers/per_op"), 1, 0.001);
    assert_near(plim_test_number(leak, "series/timers/last"), 1 + OPS, 0);
    char source[32];
    snprintf(source, sizeof source, "%s.c", name);
    assert_blamed(leak, "timers", source);
}

static void counted_when_linked(void **state)
{
    need_fixture(*state);
    check_twins(*state, *state, "");
}

static void counted_when_opened_locally(void **state)
{
    need_fixture(*state);
    plim_test_expect(0, "ln -s '" FIXTURES "/with-%s.so' module.so", (const char *)*state);
    check_twins(*state, "timers", "./module.so");
}

static void counted_in_a_scenario(void **state)
{
    (void)state;
    need_fixture("libuv");
    json_t *report = report_of(1, "plimsoll run --no-store --json - '" FIXTURES "/scenario.so'");
    assert_blamed(first_result(report), "timers", "libuv.c");
}

static void a_stand_in_without_its_library_does_no_harm(void **state)
{
    (void)state;
    report_of(0, WATCH "'" FIXTURES "/loader'");
}

#define TEST_OF(library, test)                                                               \
    {                                                                                        \
#test ": " library, test, plim_test_enter_scratch, plim_test_leave_scratch, (char[]) \
        {                                                                                    \
            library                                                                          \
        }                                                                                    \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_OF("libuv", counted_when_linked),
        TEST_OF("libevent", counted_when_linked),
        TEST_OF("glib", counted_when_linked),
        TEST_OF("timerfd", counted_when_linked),
        TEST_OF("posix", counted_when_linked),
        TEST_OF("libuv", counted_when_opened_locally),
        TEST_OF("libevent", counted_when_opened_locally),
        TEST_OF("glib", counted_when_opened_locally),
        WATCH_TEST(counted_in_a_scenario),
        WATCH_TEST(a_stand_in_without_its_library_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
