/* Replaying a recorded trace: see traces/README.md. Each family answers in the trace's words. */
#ifndef PLIM_QUEUES_TESTS_REPLAY_H
#define PLIM_QUEUES_TESTS_REPLAY_H

#include "queues/tests/support.h"

#include <inttypes.h>
#include <stdio.h>

/* One line, read a word at a time. */
struct line {
    const char *verb;
    char *rest;
};

const char *next_word(struct line *line);
int64_t next_number(struct line *line);
bool is(const struct line *line, const char *verb);

/* In the library's options, 0 asks for the default and a negative number for 0. */
int64_t next_option(struct line *line);

/* A family keeps its state to itself, and replays one trace at a time. */
struct family {
    const char *name;
    /* These two return whether they know the verb. */
    bool (*setting)(struct line *line);
    bool (*call)(struct line *line, FILE *answer);
    void (*begin)(struct plim_clock *clock);
    void (*print_state)(FILE *answer);
    void (*end)(void);
};

extern const struct family limiter_family;
extern const struct family workqueue_family;
extern const struct family fifo_family;
extern const struct family kubesched_family;

#endif
