/* What the files behind watch.h share. Once the load is over, those that wait answer false. */
#ifndef PLIM_SOURCES_WATCH_PARTS_H
#define PLIM_SOURCES_WATCH_PARTS_H

#include "harness/sources/watch/state.h"

/* Ends the load if the loop, the memory cap or the program has. */
bool plim_watch_goes_on(struct plim_watch *watch);
/* The same after a sleep, which whatever ends the load cuts short. */
bool plim_watch_pause(struct plim_watch *watch, double seconds);

/* Samples one linked process. */
bool plim_watch_sample(struct plim_watch *watch, struct plim_subject *subject,
                       struct plim_moment moment);
/* Names the subject's recording apart from those in `given`, and adds that name to them. */
void plim_watch_label(struct plim_subject *subject, struct plim_strings *given);

/* Waits until the program listens or has gone quiet; under a timer, only until it runs. */
bool plim_watch_await_ready(struct plim_watch *watch);
/* For a driver that has failed at once: whether the program, not listening then, now begins to. */
bool plim_watch_await_listening(struct plim_watch *watch);

/* Waits until then at most for processes to connect or to mark. `take` is to read each mark. */
void plim_watch_serve_marks(struct plim_watch *watch, double until,
                            void (*take)(struct plim_watch *watch, struct plim_subject *subject));
/* Waits a moment for marks, and samples the processes that make them. */
void plim_watch_take_marks(struct plim_watch *watch);

/* Asks each process what it has used, and gives the sum. */
struct plim_usage plim_watch_read_usage(struct plim_source *source);

/* Finishes a target that stands for the whole program, and failed. Takes `cause`. */
void plim_watch_add_failure(const struct plim_watch *watch, char *cause);
/* Stops the program, finishes the target of each long-lived process, and releases the watch. */
void plim_watch_finish(struct plim_watch *watch);

#endif
