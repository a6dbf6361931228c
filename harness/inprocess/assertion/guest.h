/* The probe as a guest in a test program, which says itself when it is to be measured. */
#ifndef PLIM_INPROCESS_ASSERTION_GUEST_H
#define PLIM_INPROCESS_ASSERTION_GUEST_H

#include "harness/inprocess/probe/wire.h"

struct plim_guest_probe {
    /* Starts the probe, which from then on takes every stack. Call it on the main thread. */
    void (*start)(void);
    /* The next requests come from a reader that has been told nothing so far. */
    void (*meet_reader)(void);
    /* As in struct plim_probe, except that what is tracked never changes. */
    void (*answer)(struct plim_wire *wire, const struct plim_request *request);
};

#define PLIM_GUEST_SYMBOL plim_guest_v1
#define PLIM_GUEST_NAME "plim_guest_v1"

/* A bit for each resource that has a series. */
#define PLIM_GUEST_RESOURCES \
    (((UINT32_C(1) << PLIM_RESOURCE_COUNT) - 1) & ~(UINT32_C(1) << PLIM_RESOURCE_LOCK_WAITS))

#endif
