/* The part of a session that waits, and that says in words what went wrong. */
#ifndef PLIM_SOURCES_SCENARIO_SUPERVISE_H
#define PLIM_SOURCES_SCENARIO_SUPERVISE_H

#include "harness/sources/scenario/session_state.h"

/* The channel's wait: -ETIMEDOUT, -ENOMEM at the memory cap, -EDEADLK at a stall, -EINTR, -EPIPE.
 */
int plim_supervise_wait(struct plim_channel *channel, struct plim_error *err);

/* Looks into a request's failure, and sets the ending and its cause. Returns `rc`. */
int plim_supervise_failure(struct plim_session *session, int rc);

/* Waits for the process to exit by itself, with status 0. */
int plim_supervise_exit(struct plim_session *session);

#endif
