/* What the probe sees of the wrappers, which are loaded for a profile, or if hooks are lacking. */
#ifndef PLIM_INPROCESS_PROBE_FRONT_WRAPPERS_H
#define PLIM_INPROCESS_PROBE_FRONT_WRAPPERS_H

#include <stddef.h>

/* Each is given a live block, or NULL. */
struct plim_wrapper_hooks {
    void (*made)(void *block);
    void (*freeing)(void *block);
};

/* Every later allocation and free goes to `hooks`, which must last; NULL ends that. */
__attribute__((weak, visibility("default"))) void
plim_wrappers_install(const struct plim_wrapper_hooks *hooks);

#endif
