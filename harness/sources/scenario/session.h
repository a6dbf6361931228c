/*
 * One process that runs one scenario, request by request. While it waits for an answer it enforces
 * the limits and watches for a stall.
 *
 * A function that fails returns a negative errno (-EINTR after a signal) and sets `ending` and
 * `cause`. Nothing may follow but plim_session_close(), which is due after a failed open too.
 */
#ifndef PLIM_SOURCES_SCENARIO_SESSION_H
#define PLIM_SOURCES_SCENARIO_SESSION_H

#include "harness/sources/scenario/job.h"
#include "harness/sources/scenario/session_state.h"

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
