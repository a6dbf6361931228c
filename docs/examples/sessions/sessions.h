/* The sessions of a server. It is the code under test, and knows nothing of Plimsoll. */
#ifndef SESSIONS_H
#define SESSIONS_H

#include <stddef.h>

struct sessions;
struct session;

struct sessions *sessions_create(void);
/* Also ends the sessions that are left. */
void sessions_destroy(struct sessions *sessions);
size_t sessions_count(const struct sessions *sessions);

/* Gives NULL if the password is wrong or memory is short. */
struct session *sessions_login(struct sessions *sessions, const char *user, const char *password);
void sessions_logout(struct sessions *sessions, struct session *session);

#endif
