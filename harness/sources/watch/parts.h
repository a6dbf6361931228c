/* What the files behind watch.h share. */
#ifndef PLIM_SOURCES_WATCH_PARTS_H
#define PLIM_SOURCES_WATCH_PARTS_H

#include "harness/sources/watch/watch.h"

/* Hands a freshly sampled subject to the journal, and holds it to the memory cap. */
void plim_watch_record(struct plim_watch *watch, struct plim_subject *subject, double seconds_left);

/* Names the subject's recording apart from those in `given`, and adds that name to them. */
void plim_watch_label(const struct plim_watch *watch, struct plim_subject *subject,
                      struct plim_strings *given);

/* Call the first when the load begins. The second tells why none has run, or gives NULL. */
void plim_load_begin(struct plim_watch *watch);
const char *plim_load_missing(struct plim_watch *watch);

#endif
