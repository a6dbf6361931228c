/* An unmodified program under the probe, as a source. Each of its processes is a target. */
#ifndef PLIM_SOURCES_WATCH_WATCH_H
#define PLIM_SOURCES_WATCH_WATCH_H

#include "harness/sources/watch/state.h"

void plim_watch_init(struct plim_watch *watch, const struct plim_watch_options *options);

#endif
