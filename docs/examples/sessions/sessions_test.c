#include "sessions.h"

#include <plimsoll/cmocka.h>

static void fail_to_log_in(void *sessions)
{
    assert_null(sessions_login(sessions, "ada", "sesamy"));
}

static void failed_logins_leave_nothing(void **state)
{
    plim_assert_steady(fail_to_log_in, *state, 10000);
}

static int create(void **state)
{
    *state = sessions_create();
    return *state != NULL ? 0 : -1;
}

static int destroy(void **state)
{
    sessions_destroy(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(failed_logins_leave_nothing, create, destroy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
