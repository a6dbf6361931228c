/* What libplimsoll, which a scenario links, shares with the host. */
#ifndef PLIM_INPROCESS_HOST_RUN_H
#define PLIM_INPROCESS_HOST_RUN_H

#include "harness/util/random.h"

#include <plimsoll/plimsoll.h>
#include <stdatomic.h>

struct plim_run {
    struct plim_scenario scenario;
    char *const *settings; /* "FAULT" and "PARAM=VALUE", ending at NULL */
    struct plim_clock *clock;
    struct plim_random random;
    double interval_scale;
    _Atomic int64_t *(*gauge)(const char *name, const char *holder); /* NULL without a probe */
    /* Ends the run over a mistake in the use of the API. It does not return. */
    void (*refuse)(const char *mistake, const char *name);
};

/* The host exports this for plim_scenario_register(). */
__attribute__((visibility("default"))) void plim_host_adopt(const struct plim_scenario *scenario);

#endif
