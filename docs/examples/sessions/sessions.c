#include "sessions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct session {
    LIST_ENTRY(session) link;
    char user[48];
};

struct sessions {
    LIST_HEAD(, session) all;
    size_t count;
};

struct session *sessions_login(struct sessions *sessions, const char *user, const char *password)
{
    struct session *session = malloc(sizeof *session);
    if (session == NULL)
        return NULL;
    snprintf(session->user, sizeof session->user, "%s", user);
    LIST_INSERT_HEAD(&sessions->all, session, link);
    sessions->count++;
    if (strcmp(password, "sesame") != 0) {
        return NULL;
    }
    return session;
}

void sessions_logout(struct sessions *sessions, struct session *session)
{
    LIST_REMOVE(session, link);
    sessions->count--;
    free(session);
}

struct sessions *sessions_create(void)
{
    return calloc(1, sizeof(struct sessions));
}

void sessions_destroy(struct sessions *sessions)
{
    for (struct session *next = LIST_FIRST(&sessions->all); next != NULL;) {
        struct session *session = next;
        next = LIST_NEXT(session, link);
        free(session);
    }
    free(sessions);
}

size_t sessions_count(const struct sessions *sessions)
{
    return sessions->count;
}
