/* Users log in and out, and one in ten mistypes the password. */
#include "sessions.h"

#include <errno.h>
#include <plimsoll/plimsoll.h>

static int setup(struct plim_run *run, void **state)
{
    (void)run;
    *state = sessions_create();
    return *state != NULL ? 0 : -ENOMEM;
}

static int step(struct plim_run *run, void *state, uint64_t op)
{
    (void)run;
    struct session *session = sessions_login(state, "ada", op % 10 == 0 ? "sesamy" : "sesame");
    if (session != NULL)
        sessions_logout(state, session);
    return 0;
}

static void teardown(struct plim_run *run, void *state)
{
    (void)run;
    sessions_destroy(state);
}

PLIM_SCENARIO("sessions/logins", .setup = setup, .step = step, .teardown = teardown);
