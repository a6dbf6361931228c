/* Puts the running test program under the probe. */
#ifndef PLIM_INPROCESS_ASSERTION_RESTART_H
#define PLIM_INPROCESS_ASSERTION_RESTART_H

#include "harness/inprocess/assertion/guest.h"
#include "harness/util/error.h"

/*
 * Call it before main(). It executes the program again with the probe preloaded, and the second
 * time starts the probe. It returns early where measuring is impossible, so that the program's
 * other tests still run. Later calls do nothing.
 */
void plim_restart(char **argv);

/* The started probe, or NULL with the reason why there is none. */
const struct plim_guest_probe *plim_restart_probe(struct plim_error *err);

#endif
