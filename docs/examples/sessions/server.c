/* A program with a main loop of its own, which marks its rounds for `plimsoll watch`. */
#include "sessions.h"

#include <plimsoll/marks.h>

static void handle_request(struct sessions *sessions, int number)
{
    struct session *session = sessions_login(sessions, "ada", number % 10 ? "sesame" : "sesamy");
    if (session != NULL)
        sessions_logout(sessions, session);
}

int main(void)
{
    struct sessions *sessions = sessions_create();
    if (sessions == NULL)
        return 1;
    for (int round = 0; round < 60; round++) {
        for (int i = 0; i < 1000; i++)
            handle_request(sessions, i);
        plim_mark_gauge("sessions", (int64_t)sessions_count(sessions));
        plim_mark_round(1000);
    }
    sessions_destroy(sessions);
    return 0;
}
