/*
 * The probe says which site each descriptor, mapping and inotify watch came from, and the kernel
 * says which of them are still there and what they are.
 */
#ifndef PLIM_PROBE_CLIENT_KEYS_H
#define PLIM_PROBE_CLIENT_KEYS_H

#include "harness/probe_client/client.h"

struct plim_taken_key {
    uint32_t site; /* a position in the client's `sites` */
    uint64_t value;
};

struct plim_keys {
    struct plim_taken_key *items;
    size_t count;
    size_t capacity;
};

/*
 * Replaces the holdings of the resources whose end the probe does not see, and sets `what` in the
 * stacks of sites that have grown. It reorders `keys`.
 */
int plim_keys_settle(struct plim_client *client, struct plim_keys *keys,
                     struct plim_holdings holdings[PLIM_RESOURCE_COUNT], struct plim_error *err);

#endif
