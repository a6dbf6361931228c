/* The scenarios that can be run. Each file is asked in a process of its own, as it may crash. */
#ifndef PLIM_SOURCES_SCENARIO_CATALOG_H
#define PLIM_SOURCES_SCENARIO_CATALOG_H

#include "harness/util/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A parameter, or a fault, which has no numbers. */
struct plim_knob {
    char *name;
    char *help;
    double value;
    double min; /* there is no limit if min and max are both 0 */
    double max;
};

struct plim_knobs {
    struct plim_knob *items;
    size_t count;
    size_t capacity;
};

struct plim_entry {
    char *name;
    char *summary;
    char *path; /* of its file, as the user gave it */
    bool bundled;
    bool shares_file;
    uint64_t ops;
    struct plim_knobs params;
    struct plim_knobs faults;
    char *load_error; /* if not NULL, the entry stands for a file that cannot be used */
};

/* All zeroes is an empty catalog. */
struct plim_catalog {
    PLIM_VEC(struct plim_entry) entries;
};

/* Adds a file's scenarios, or one entry with a load_error. Fails only when interrupted. */
int plim_catalog_add_file(struct plim_catalog *catalog, const char *path, double timeout,
                          struct plim_error *err);
int plim_catalog_add_bundled(struct plim_catalog *catalog, struct plim_error *err);
void plim_catalog_fini(struct plim_catalog *catalog);

/* NULL if there is none. */
const struct plim_knob *plim_knobs_find(const struct plim_knobs *knobs, const char *name);

#endif
