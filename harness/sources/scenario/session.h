/*
 * One process that runs one scenario, request by request. While it waits for an answer it enforces
 * the limits and watches for a stall.
 *
 * A function that fails returns a negative errno (-EINTR after a signal) and sets `ending` and
 * `cause`. Nothing may follow but plim_session_close(), which is due after a failed open too.
 */
#ifndef PLIM_SOURCES_SCENARIO_SESSION_H
#define PLIM_SOURCES_SCENARIO_SESSION_H

#include "harness/probe_client/client.h"
#include "harness/sources/scenario/job.h"
#include "harness/sources/scenario/watchdog.h"
#include "harness/util/child.h"

struct plim_session_options {
    double timeout;     /* seconds from the opening; 0 for none */
    double max_memory;  /* bytes of RSS, a little past which it is killed; 0 for no limit */
    double grace;       /* seconds that the request in hand may still take after a signal */
    bool zeroes_blocks; /* so that no word of a block's last use is taken for a reference */
    int stdout_fd;      /* as in a plim_launch */
    int stderr_fd;
    /* A command, ending at NULL, to run the host under in place of the probe and jemalloc. */
    const char *const *wrapper;
    int wrapper_fd; /* a descriptor to pass on to it, or 0 */
};

/* It must not be moved while it is open. */
struct plim_session {
    struct plim_client client; /* first, so that its channel leads back here */
    struct plim_session_options options;
    struct plim_child process;
    struct plim_board *board;
    struct plim_watchdog watchdog;
    double deadline;
    const char *doing; /* "in its setup"; NULL under load */

    uint64_t ops;   /* completed */
    double seconds; /* on its virtual clock */

    int start_failure; /* why the process could not be started, or 0 */
    enum plim_ending ending;
    struct plim_error cause;
};

/* Starts the process and loads the scenario. Samples, stacks and notes go to `recording`. */
int plim_session_open(struct plim_session *session, const struct plim_job *job,
                      const struct plim_session_options *options, struct plim_recording *recording);
void plim_session_close(struct plim_session *session);

/* For the catalog: asks for a file's declarations, which plim_session_read() then gives. */
int plim_session_open_file(struct plim_session *session, const char *path,
                           const struct plim_session_options *options,
                           struct plim_recording *recording);
int plim_session_read(struct plim_session *session, struct plim_record *record);

/* The scenario's life, in this order. A `pace` of 2 halves the intervals between operations. */
int plim_session_setup(struct plim_session *session);
int plim_session_run(struct plim_session *session, uint64_t ops, double pace);
int plim_session_idle(struct plim_session *session, double seconds);
int plim_session_drain(struct plim_session *session);
/* Reads the waits for locks first. Also waits for the process to exit, which it must do with status
 * 0. */
int plim_session_teardown(struct plim_session *session);

/* For what a call on the session's client gave: if it failed, sets `ending` and `cause`. */
int plim_session_check(struct plim_session *session, int rc);

#endif
