/* A chained table in one reservation outside the heap. Slots are known by number; 0 is none. */
#include "harness/inprocess/probe/timers/pending.h"

#include "harness/inprocess/probe/pages.h"
#include "harness/inprocess/probe/sites.h"
#include "harness/inprocess/probe/timers.h"

#include <errno.h>
#include <pthread.h>
#include <time.h>

enum {
    BUCKET_BITS = 16,
    SLOT_LIMIT = 1 << 22
};

struct slot {
    struct plim_timer_entry entry;
    _Atomic uint32_t next; /* in its bucket, or among the vacant */
    bool used;
};

static atomic_bool started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static _Atomic uint32_t buckets[1 << BUCKET_BITS];       /* may be read without it */
static struct slot *slots;
static uint32_t slots_touched = 1;
static uint32_t first_vacant;
static int64_t count;

/* Counting it as the probe's own work keeps a signal handler that arms a timer out of the lock. */
static void enter(void)
{
    plim_own_depth++;
    pthread_mutex_lock(&lock);
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
    plim_own_depth--;
}

void plim_pending_start(void)
{
    pthread_atfork(enter, leave, leave);
    started = true;
}

bool plim_pending_is_open(void)
{
    return started && plim_own_depth == 0;
}

double plim_pending_after(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 + seconds;
}

uint32_t plim_pending_here(void)
{
    return plim_sites_here(PLIM_RESOURCE_TIMERS, 0);
}

static _Atomic uint32_t *bucket_of(struct plim_timer_key key)
{
    return &buckets[(uint64_t)key.value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BUCKET_BITS)];
}

/* The link that leads to the key's slot, or the one that ends its bucket. */
static _Atomic uint32_t *link_to(struct plim_timer_key key)
{
    _Atomic uint32_t *link = bucket_of(key);
    while (*link != 0 && (slots[*link].entry.key.value != key.value ||
                          slots[*link].entry.key.family != key.family))
        link = &slots[*link].next;
    return link;
}

static bool erase(struct plim_timer_key key, struct plim_timer_entry *removed)
{
    _Atomic uint32_t *link = link_to(key);
    const uint32_t number = *link;
    if (number == 0)
        return false;
    struct slot *slot = &slots[number];
    if (removed != NULL)
        *removed = slot->entry;
    plim_sites_add(slot->entry.site, -1, -1);
    *link = slot->next;
    slot->next = first_vacant;
    slot->used = false;
    first_vacant = number;
    count--;
    return true;
}

static uint32_t take_slot(void)
{
    if (slots == NULL) {
        const int saved = errno;
        slots = plim_pages_get(SLOT_LIMIT * sizeof *slots);
        errno = saved;
    }
    if (slots == NULL)
        return 0;
    if (first_vacant == 0)
        return slots_touched < SLOT_LIMIT ? slots_touched++ : 0;
    const uint32_t number = first_vacant;
    first_vacant = slots[number].next;
    return number;
}

bool plim_pending_put(const struct plim_timer_entry *entry)
{
    if (!plim_pending_is_open())
        return false;
    plim_timers_declare();
    enter();
    erase(entry->key, NULL);
    const uint32_t number = take_slot();
    if (number != 0) {
        _Atomic uint32_t *bucket = bucket_of(entry->key);
        slots[number].entry = *entry;
        slots[number].used = true;
        slots[number].next = *bucket;
        *bucket = number;
        plim_sites_add(entry->site, 1, 1);
        count++;
    }
    leave();
    return number != 0;
}

bool plim_pending_remove(struct plim_timer_key key, struct plim_timer_entry *removed)
{
    /* Most events and handles that are deleted are no timers, and need not wait for the lock. */
    if (*bucket_of(key) == 0 || !plim_pending_is_open())
        return false;
    enter();
    const bool found = erase(key, removed);
    leave();
    return found;
}

void plim_pending_remove_loop(const void *loop)
{
    if (loop == NULL || !plim_pending_is_open())
        return;
    enter();
    for (uint32_t i = 1; i < slots_touched; i++) {
        if (slots[i].used && slots[i].entry.loop == loop)
            erase(slots[i].entry.key, NULL);
    }
    leave();
}

int64_t plim_pending_count(void)
{
    enter();
    const double now = plim_pending_after(0);
    for (uint32_t i = 1; i < slots_touched; i++) {
        const struct plim_timer_entry *entry = &slots[i].entry;
        if (slots[i].used && (entry->due <= now ||
                              (entry->is_pending != NULL && !entry->is_pending(entry->key.value))))
            erase(entry->key, NULL);
    }
    const int64_t pending = count;
    leave();
    return pending;
}
