/* The scenarios that a module declares as it is loaded. */
#ifndef PLIM_INPROCESS_HOST_REGISTRY_H
#define PLIM_INPROCESS_HOST_REGISTRY_H

#include "harness/inprocess/probe/wire.h"

#include <plimsoll/plimsoll.h>

/* Loads the module and sends its declarations. Returns NULL, or why it cannot be used. */
const char *plim_registry_load(const char *path, struct plim_wire *wire);

/* Fields that the module's older header did not have are zero. NULL if there is none. */
const struct plim_scenario *plim_registry_find(const char *name);

#endif
