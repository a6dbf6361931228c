#include "support/flood.h"

#include <stdio.h>

bool flood_check(struct flood *flood, bool kept, const char *what, const char *where)
{
    static _Atomic int64_t broken;
    if (!kept) {
        char name[128];
        snprintf(name, sizeof name, "broken promise (%s, %s)", what, where);
        plim_run_gauge(flood->run, name, ++broken);
    }
    return kept;
}

int flood_try(struct plim_run *run, flood_trial_fn *trial)
{
    struct flood flood = {.run = run};
    plim_run_advance(run, SECOND_NS);
    int rc = plim_clock_create_virtual(&flood.clock);
    if (rc == 0)
        trial(&flood);
    plim_clock_destroy(flood.clock);
    return rc;
}
