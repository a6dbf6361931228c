#include "harness/inprocess/probe/timers.h"

#include "harness/inprocess/probe/sites.h"

#include <stdatomic.h>

static _Atomic int64_t pending;
static atomic_bool known;
static _Atomic uint8_t doubts;

uint32_t plim_timers_armed(void)
{
    const uint32_t site = plim_sites_here(PLIM_RESOURCE_TIMERS, 0);
    plim_sites_add(site, 1, 1);
    atomic_fetch_add_explicit(&pending, 1, memory_order_relaxed);
    plim_timers_declare();
    return site;
}

void plim_timers_ended(uint32_t token)
{
    plim_sites_add(token, -1, -1);
    atomic_fetch_sub_explicit(&pending, 1, memory_order_relaxed);
}

void plim_timers_declare(void)
{
    atomic_store_explicit(&known, true, memory_order_relaxed);
}

bool plim_timers_declared(void)
{
    return known;
}

void plim_timers_doubt(enum plim_timers_doubt doubt)
{
    atomic_fetch_or_explicit(&doubts, (uint8_t)doubt, memory_order_relaxed);
}

uint8_t plim_timers_doubts(void)
{
    return doubts;
}

int64_t plim_timers_pending(void)
{
    return pending;
}
