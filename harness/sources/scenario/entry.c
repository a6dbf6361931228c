#include "harness/sources/scenario/entry.h"

#include <string.h>

const struct plim_knob *plim_knobs_find(const struct plim_knobs *knobs, const char *name)
{
    PLIM_VEC_EACH(const struct plim_knob, knob, knobs) {
        if (strcmp(knob->name, name) == 0)
            return knob;
    }
    return NULL;
}
