/* Lets the queues move the blame for a block to the caller that now has to release it. */
#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"
#include "queues/src/hooks.h"

static uint32_t caller(void)
{
    return plim_sites_here(PLIM_RESOURCE_HEAP, 0);
}

static void entrust(uintptr_t block, uint32_t token)
{
    plim_ledger_move(PLIM_RESOURCE_HEAP, block, token);
}

PLIM_EXPORT const struct plim_custody_hooks PLIM_CUSTODY_SYMBOL = {
    .caller = caller,
    .entrust = entrust,
};
