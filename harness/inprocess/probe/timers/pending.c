/* A chained table in one reservation outside the heap. Slots are known by number; 0 is none. */
#include "harness/inprocess/probe/timers/pending.h"

#include "harness/inprocess/probe/pages.h"
#include "harness/inprocess/probe/sites.h"
#include "harness/inprocess/probe/timers.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    BUCKET_BITS = 16,
    SLOT_LIMIT = 1 << 22,
    PAGE_BYTES = 4096, /* the smallest that Linux has */
    PEEK_LIMIT = 256,
};

struct slot {
    struct plim_timer_entry entry;
    _Atomic uint32_t next; /* in its bucket, or among the vacant */
    bool used;
    bool counted; /* it was pending at the last count, and its site is charged */
};

static atomic_bool started;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below */
static _Atomic uint32_t buckets[1 << BUCKET_BITS];       /* may be read without it */
static struct slot *slots;
static uint32_t slots_touched = 1;
static uint32_t first_vacant;
static int64_t count;

/* The page that this count read last. Timers made in a row mostly share one. */
static struct {
    uintptr_t start;
    size_t size;
    unsigned char bytes[PAGE_BYTES + PEEK_LIMIT];
} window;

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

static void set_counted(struct slot *slot, bool counted)
{
    const int change = (int)counted - (int)slot->counted;
    if (change != 0)
        plim_sites_add(slot->entry.site, change, change);
    count += change;
    slot->counted = counted;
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
    set_counted(slot, false);
    *link = slot->next;
    slot->next = first_vacant;
    slot->used = false;
    first_vacant = number;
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
    }
    leave();
    if (number == 0)
        plim_timers_doubt(PLIM_TIMERS_UNREADABLE);
    return number != 0;
}

bool plim_pending_find(struct plim_timer_key key, struct plim_timer_entry *found)
{
    if (*bucket_of(key) == 0 || !plim_pending_is_open())
        return false;
    enter();
    const uint32_t number = *link_to(key);
    if (number != 0)
        *found = slots[number].entry;
    leave();
    return number != 0;
}

uint32_t plim_pending_site(struct plim_timer_key key)
{
    struct plim_timer_entry entry;
    return plim_pending_find(key, &entry) && entry.site != 0 ? entry.site : plim_pending_here();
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

/* The kernel does the reading, which cannot fault. It reads as many of the parts as are there. */
static void move_window(uintptr_t start)
{
    const struct iovec to = {window.bytes, sizeof window.bytes};
    const struct iovec from[] = {{(void *)start, PAGE_BYTES},
                                 {(void *)(start + PAGE_BYTES), PEEK_LIMIT}};
    const ssize_t size = process_vm_readv(gettid(), &to, 1, from, 2, 0);
    if (size < 0 && errno != EFAULT)
        plim_timers_doubt(PLIM_TIMERS_UNREADABLE);
    window.start = start;
    window.size = size > 0 ? (size_t)size : 0;
}

bool plim_pending_peek(const struct plim_timer_entry *entry, void *copy, size_t size)
{
    assert(size <= PEEK_LIMIT);
    const size_t offset = entry->key.value % PAGE_BYTES;
    if (entry->key.value - offset != window.start)
        move_window(entry->key.value - offset);
    if (offset + size > window.size)
        return false;
    memcpy(copy, window.bytes + offset, size);
    return true;
}

static enum plim_timer_state state_of(const struct plim_timer_entry *entry, double now)
{
    const bool is_due = entry->due <= now;
    if (is_due && !entry->lasting)
        return PLIM_TIMER_ENDED;
    const enum plim_timer_state state =
        entry->look != NULL ? entry->look(entry) : PLIM_TIMER_PENDING;
    return is_due && state == PLIM_TIMER_PENDING ? PLIM_TIMER_IDLE : state;
}

int64_t plim_pending_count(void)
{
    enter();
    const double now = plim_pending_after(0);
    window.start = window.size = 0;
    for (uint32_t i = 1; i < slots_touched; i++) {
        if (!slots[i].used)
            continue;
        const enum plim_timer_state state = state_of(&slots[i].entry, now);
        set_counted(&slots[i], state == PLIM_TIMER_PENDING);
        if (state == PLIM_TIMER_ENDED)
            erase(slots[i].entry.key, NULL);
    }
    const int64_t pending = count;
    leave();
    return pending;
}
