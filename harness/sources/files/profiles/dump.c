#include "harness/sources/files/profiles/dump.h"

#include <math.h>
#include <stdlib.h>

void plim_dump_init(struct plim_dump *dump)
{
    *dump = (struct plim_dump){.time = NAN, .allocated = NAN};
}

void plim_dump_fini(struct plim_dump *dump)
{
    free(dump->samples.items);
    free(dump->steps.items);
    free(dump->locations.items);
    free(dump->frames.items);
    free(dump->mappings.items);
    plim_intern_fini(&dump->texts);
    plim_dump_init(dump);
}

const struct plim_mapping *plim_dump_program(const struct plim_dump *dump)
{
    PLIM_VEC_EACH(const struct plim_mapping, mapping, &dump->mappings) {
        if (mapping->is_program)
            return mapping;
    }
    return NULL;
}
