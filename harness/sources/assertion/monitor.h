/* Plimsoll's side of the assertion. */
#ifndef PLIM_SOURCES_ASSERTION_MONITOR_H
#define PLIM_SOURCES_ASSERTION_MONITOR_H

#include "harness/config/config.h"
#include "harness/model/result.h"

#include <sys/types.h>

/*
 * Has the process at the other end of `fd` make `calls` calls, or more, and records and judges
 * them into a new result. The process is told the verdict. Takes `fd`. False if the
 * process went away first, as it does when the function crashes or fails an assertion of its own.
 */
bool plim_monitor_measure(int fd, pid_t pid, uint64_t calls, const struct plim_config *config,
                          struct plim_result *result);

#endif
