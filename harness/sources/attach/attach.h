/* A process that is already running, as a source. It is only looked at, through /proc. */
#ifndef PLIM_SOURCES_ATTACH_ATTACH_H
#define PLIM_SOURCES_ATTACH_ATTACH_H

#include "harness/sources/driver.h"
#include "harness/sources/load.h"

/* It must stay where it is. Once it has been measured there is nothing to release. */
struct plim_attachment {
    struct plim_source source;
    struct plim_target target;
    struct plim_driver driver;
    pid_t pid;

    int exit_fd; /* readable once the process has ended */
    struct plim_usage_log usage;
};

void plim_attachment_init(struct plim_attachment *attachment, pid_t pid,
                          const struct plim_driver *driver, const char *reproduce);

#endif
