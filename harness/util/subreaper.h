/*
 * The process between plimsoll and a child. Whatever the child starts stays its descendant, even a
 * daemon, and it ends them all when plimsoll hangs up or is killed. It is forked from a threaded
 * program and executes nothing, so it makes system calls only.
 */
#ifndef PLIM_UTIL_SUBREAPER_H
#define PLIM_UTIL_SUBREAPER_H

#include <sys/types.h>

/*
 * Call it with all signals blocked, in a subreaper that has just started `child` as the leader of a
 * process group. It sends the child's wait status, an int, over the socket `line`, and exits once
 * no descendant is left.
 */
_Noreturn void plim_subreaper_run(int line, pid_t child);

#endif
