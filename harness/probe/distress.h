/* The stack of a thread that crashes, or that plimsoll signals because the process is stuck. */
#ifndef PLIM_PROBE_DISTRESS_H
#define PLIM_PROBE_DISTRESS_H

/* Installs the signal handlers, which write to `fd`. For scenarios only: it takes over signals. */
void plim_distress_start(int fd);

#endif
