/* The scenarios that can be run. Each file is asked in a process of its own, as it may crash. */
#ifndef PLIM_SOURCES_SCENARIO_CATALOG_H
#define PLIM_SOURCES_SCENARIO_CATALOG_H

#include "harness/sources/scenario/entry.h"
#include "harness/util/error.h"

/* All zeroes is an empty catalog. */
struct plim_catalog {
    PLIM_VEC(struct plim_entry) entries;
};

/* Adds a file's scenarios, or one entry with a load_error. Fails only when interrupted. */
int plim_catalog_add_file(struct plim_catalog *catalog, const char *path, double timeout,
                          struct plim_error *err);
int plim_catalog_add_bundled(struct plim_catalog *catalog, struct plim_error *err);
void plim_catalog_fini(struct plim_catalog *catalog);

#endif
