#include "harness/inprocess/probe/locks.h"

#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"

#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <time.h>
#include <unistd.h>

/* With one thread nobody waits, and reading the clock is most of the cost, so holds are sampled. */
enum {
    NO_LOCK = PLIM_BOARD_LOCKS,
    FULLY_TIMED = 1024,
    TIMED_ONE_IN = 61
};

static struct plim_board *board;
static pthread_mutex_t naming = PTHREAD_MUTEX_INITIALIZER; /* guards additions to board->locks */
static PLIM_THREAD_LOCAL struct plim_board_thread *self;
static PLIM_THREAD_LOCAL uint32_t waiting_site;

static void forget_board(void)
{
    board = NULL;
    self = NULL;
}

void plim_locks_start(struct plim_board *shared)
{
    board = shared;
    pthread_atfork(NULL, NULL, forget_board);
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t count(_Atomic uint64_t *counter, uint64_t amount)
{
    if (!__libc_single_threaded)
        return atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
    const uint64_t before = atomic_load_explicit(counter, memory_order_relaxed);
    atomic_store_explicit(counter, before + amount, memory_order_relaxed);
    return before;
}

static void raise_to(_Atomic uint64_t *longest, uint64_t value)
{
    uint64_t seen = atomic_load_explicit(longest, memory_order_relaxed);
    while (seen < value && !atomic_compare_exchange_weak(longest, &seen, value)) {
    }
}

/* The caller's slot, or NULL if this lock or this thread goes unrecorded. */
static struct plim_board_thread *slot_for(uint32_t id)
{
    if (board == NULL || id == NO_LOCK)
        return NULL;
    for (size_t i = 0; self == NULL && i < PLIM_BOARD_THREADS; i++) {
        uint32_t vacant = 0;
        if (board->threads[i].id == 0 &&
            atomic_compare_exchange_strong(&board->threads[i].id, &vacant, (uint32_t)gettid()))
            self = &board->threads[i];
    }
    return self;
}

uint32_t plim_locks_named(const char *name, enum plim_lock_kind kind)
{
    if (board == NULL)
        return NO_LOCK;
    const size_t room = sizeof board->locks[0].name - 1;
    pthread_mutex_lock(&naming);
    uint32_t id = 0;
    while (id < board->lock_count &&
           (board->locks[id].kind != kind || strncmp(board->locks[id].name, name, room) != 0))
        id++;
    if (id == board->lock_count && id != NO_LOCK) {
        memcpy(board->locks[id].name, name, strnlen(name, room));
        board->locks[id].kind = kind;
        board->lock_count++;
    }
    pthread_mutex_unlock(&naming);
    return id;
}

static void stake(struct plim_board_claim *claim, uint32_t id, uintptr_t address, uint32_t weight)
{
    claim->lock = id;
    claim->weight = weight;
    claim->since_ns = weight > 0 ? now_ns() : 0;
    atomic_store_explicit(&claim->address, address, memory_order_release);
}

static struct plim_board_claim *find_hold(struct plim_board_thread *thread, uintptr_t address)
{
    for (size_t i = 0; i < PLIM_BOARD_HOLDS; i++) {
        if (atomic_load_explicit(&thread->holds[i].address, memory_order_acquire) == address)
            return &thread->holds[i];
    }
    return NULL;
}

void plim_locks_waiting(uint32_t id, uintptr_t address)
{
    struct plim_board_thread *thread = slot_for(id);
    if (thread == NULL)
        return;
    stake(&thread->awaits, id, address, 1);
    waiting_site = plim_sites_here(PLIM_RESOURCE_LOCK_WAITS, (uint16_t)id);
}

void plim_locks_acquired(uint32_t id, uintptr_t address)
{
    struct plim_board_thread *thread = slot_for(id);
    if (thread == NULL)
        return;
    struct plim_board_lock *lock = &board->locks[id];
    if (atomic_load_explicit(&thread->awaits.address, memory_order_relaxed) == address) {
        const uint64_t waited = now_ns() - thread->awaits.since_ns;
        thread->awaits.address = 0;
        count(&lock->contentions, 1);
        count(&lock->wait_ns, waited);
        raise_to(&lock->longest_wait_ns, waited);
        plim_sites_add(waiting_site, (int64_t)waited, 1);
    }
    const uint64_t earlier = count(&lock->acquisitions, 1);
    uint32_t weight = 1;
    if (__libc_single_threaded && earlier >= FULLY_TIMED)
        weight = earlier % TIMED_ONE_IN == 0 ? TIMED_ONE_IN : 0;
    struct plim_board_claim *vacant = find_hold(thread, 0);
    if (vacant != NULL)
        stake(vacant, id, address, weight);
}

static bool end_hold(struct plim_board_thread *thread, struct plim_board_lock *lock,
                     uintptr_t address)
{
    struct plim_board_claim *hold = find_hold(thread, address);
    if (hold == NULL)
        return false;
    const uint64_t weight = hold->weight;
    const uint64_t since_ns = hold->since_ns;
    if (lock->kind != PLIM_LOCK_SEMAPHORE)
        atomic_store_explicit(&hold->address, 0, memory_order_release);
    else if (!atomic_compare_exchange_strong(&hold->address, &address, 0))
        return false;
    if (weight > 0) {
        const uint64_t held = now_ns() - since_ns;
        count(&lock->hold_ns, held * weight);
        raise_to(&lock->longest_hold_ns, held);
    }
    return true;
}

void plim_locks_released(uint32_t id, uintptr_t address)
{
    struct plim_board_thread *thread = slot_for(id);
    if (thread == NULL)
        return;
    struct plim_board_lock *lock = &board->locks[id];
    if (end_hold(thread, lock, address) || lock->kind != PLIM_LOCK_SEMAPHORE)
        return;
    /* The permit is one that another thread took. */
    for (size_t i = 0; i < PLIM_BOARD_THREADS; i++) {
        if (board->threads[i].id != 0 && end_hold(&board->threads[i], lock, address))
            return;
    }
}

void plim_locks_leave_thread(void)
{
    if (self == NULL)
        return;
    self->awaits.address = 0;
    for (size_t i = 0; i < PLIM_BOARD_HOLDS; i++)
        self->holds[i].address = 0;
    self->id = 0;
    self = NULL;
}
