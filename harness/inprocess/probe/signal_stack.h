/* The stack of a thread that crashes, or that plimsoll signals because the process is stuck. */
#ifndef PLIM_INPROCESS_PROBE_SIGNAL_STACK_H
#define PLIM_INPROCESS_PROBE_SIGNAL_STACK_H

/* Installs the signal handlers, which write to `fd`. For scenarios only: it takes over signals. */
void plim_signal_stack_start(int fd);

#endif
