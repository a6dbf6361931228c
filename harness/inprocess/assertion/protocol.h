/*
 * The assertion leaves the judging to a process that the test program starts:
 *
 *     monitor NAME CALLS
 *
 * Its standard input is a socket, over which it sends the probe's requests and these. On a failure
 * it writes the report to standard error, and the reason to standard output. Only that goes to
 * cmocka, which cuts a message at 1,024 bytes.
 */
#ifndef PLIM_INPROCESS_ASSERTION_PROTOCOL_H
#define PLIM_INPROCESS_ASSERTION_PROTOCOL_H

#include "harness/inprocess/probe/protocol.h"

enum plim_assertion_request_type {
    PLIM_ASK_CALLS = PLIM_ASK_FIRST_FREE, /* call the function `a` times */
    PLIM_ASK_PASS, /* the verdict is steady; any other end of the connection is a failure */
};

#endif
