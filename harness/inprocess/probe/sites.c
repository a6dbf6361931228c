/* Sites lie end to end in one reservation and are never removed, so a lookup takes no lock. */
#include "harness/inprocess/probe/sites.h"

#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/unwind.h"

#include <pthread.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    UNIT = 16,
    UNIT_LIMIT = 1 << PLIM_SITE_BITS,
    BUCKETS = 1 << 16
};

struct site {
    _Atomic int64_t amount;
    _Atomic int64_t count;
    uint32_t next; /* in its bucket */
    uint32_t hash;
    uint16_t resource;
    uint16_t tag;
    uint16_t depth;
    bool sent;
    uintptr_t frames[];
};

static _Atomic uint32_t tracked;
static struct plim_region storage;
static _Atomic uint32_t buckets[BUCKETS];
static _Atomic uint32_t used_units = 1;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER; /* guards all that adds a site */

static struct site *site_at(uint32_t number)
{
    return (struct site *)(void *)(storage.start + (size_t)number * UNIT);
}

static uint32_t units_for(size_t depth)
{
    return (uint32_t)((sizeof(struct site) + depth * sizeof(uintptr_t) + UNIT - 1) / UNIT);
}

static uint32_t find(const struct site *key, const uintptr_t *frames)
{
    uint32_t number = buckets[key->hash % BUCKETS];
    for (; number != 0; number = site_at(number)->next) {
        const struct site *site = site_at(number);
        if (site->hash == key->hash && site->resource == key->resource && site->tag == key->tag &&
            site->depth == key->depth &&
            memcmp(site->frames, frames, key->depth * sizeof *frames) == 0)
            break;
    }
    return number;
}

static uint32_t add(const struct site *key, const uintptr_t *frames)
{
    pthread_mutex_lock(&adding);
    uint32_t number = find(key, frames);
    if (number == 0 &&
        plim_pages_extend(&storage, (size_t)(used_units + units_for(key->depth)) * UNIT)) {
        number = used_units;
        struct site *site = memcpy(site_at(number), key, sizeof *key);
        memcpy(site->frames, frames, key->depth * sizeof *frames);
        site->next = buckets[key->hash % BUCKETS];
        used_units += units_for(key->depth);
        buckets[key->hash % BUCKETS] = number;
    }
    pthread_mutex_unlock(&adding);
    return number;
}

static void lock(void)
{
    pthread_mutex_lock(&adding);
}

static void unlock(void)
{
    pthread_mutex_unlock(&adding);
}

void plim_sites_resend(void)
{
    for (uint32_t number = 1; number < used_units; number += units_for(site_at(number)->depth)) {
        if (site_at(number)->sent)
            site_at(number)->sent = false;
    }
}

/* Such a site keeps its old hash and so is never found again, which only costs one more site. */
void plim_sites_shift(struct plim_range range, uintptr_t offset)
{
    for (uint32_t number = 1; number < used_units; number += units_for(site_at(number)->depth)) {
        struct site *site = site_at(number);
        for (size_t i = 0; i < site->depth; i++) {
            if (plim_range_holds(range, site->frames[i]))
                site->frames[i] += offset;
        }
    }
}

void plim_sites_start(void)
{
    storage = plim_pages_reserve((size_t)UNIT_LIMIT * UNIT);
    pthread_atfork(lock, unlock, unlock);
}

void plim_sites_track(uint32_t resources)
{
    tracked = storage.start != NULL ? resources : 0;
}

bool plim_sites_tracking(enum plim_resource resource)
{
    return (atomic_load_explicit(&tracked, memory_order_acquire) >> resource & 1) != 0 &&
           plim_own_depth == 0;
}

uint32_t plim_sites_here(enum plim_resource resource, uint16_t tag)
{
    if (!plim_sites_tracking(resource))
        return 0;
    uintptr_t frames[PLIM_STACK_LIMIT];
    const size_t depth = plim_unwind(frames);
    const struct site key = {
        .hash = (uint32_t)XXH3_64bits(frames, depth * sizeof *frames),
        .resource = (uint16_t)resource,
        .tag = tag,
        .depth = (uint16_t)depth,
    };
    uint32_t number = find(&key, frames);
    if (number == 0) {
        plim_own_depth++; /* keeps a signal handler out of the lock */
        number = add(&key, frames);
        plim_own_depth--;
    }
    return number;
}

void plim_sites_add(uint32_t site, int64_t amount, int64_t count)
{
    if (site == 0)
        return;
    atomic_fetch_add_explicit(&site_at(site)->amount, amount, memory_order_relaxed);
    atomic_fetch_add_explicit(&site_at(site)->count, count, memory_order_relaxed);
}

void plim_sites_send(struct plim_wire *wire)
{
    const uint32_t end = used_units;
    for (uint32_t number = 1; number < end; number += units_for(site_at(number)->depth)) {
        struct site *site = site_at(number);
        const struct plim_holding_record holding = {number, site->amount, site->count};
        if (holding.count == 0)
            continue;
        if (!site->sent) {
            const struct plim_site_record record = {number, site->resource, site->tag};
            plim_wire_put(wire, PLIM_RECORD_SITE, &record, sizeof record, site->frames,
                          site->depth * sizeof *site->frames);
            site->sent = true;
        }
        plim_wire_put(wire, PLIM_RECORD_HOLDING, &holding, sizeof holding, NULL, 0);
    }
}

uint64_t plim_sites_resident_bytes(void)
{
    return (uint64_t)used_units * UNIT;
}
