/*
 * What the instrumented queues tell a probe. The probe exports one table of functions; the
 * instrumented library refers to it weakly, so it also runs where there is no probe. The plain
 * library does not refer to it at all.
 *
 * Every function may be called from any thread, with any lock held. None touches the heap.
 */
#ifndef PLIM_QUEUES_HOOKS_H
#define PLIM_QUEUES_HOOKS_H

#include <stdatomic.h>
#include <stdint.h>

enum plim_lock_kind {
    PLIM_LOCK_MUTEX,
    PLIM_LOCK_RWLOCK,
    PLIM_LOCK_SEMAPHORE,
};

struct plim_hooks {
    /*
     * The counter of the gauge called `name`. It is never NULL, lasts as long as the process and
     * is shared by all who ask for that name, so each owner adds and subtracts its own part.
     * `holder` says what is counted: "the processing set of workqueue errTasks". Both are copied.
     */
    _Atomic int64_t *(*gauge)(const char *name, const char *holder);

    /* A timer is now pending. The token goes to timer_ended when it fires or is dropped. */
    uint32_t (*timer_armed)(void);
    void (*timer_ended)(uint32_t token);

    /* The id under which all locks called `name` are reported. `name` is copied. */
    uint32_t (*lock_named)(const char *name, enum plim_lock_kind kind);
    /* The calling thread found the lock at `address` taken, and is about to block on it. */
    void (*lock_waiting)(uint32_t id, uintptr_t address);
    /* The calling thread has the lock, or one permit of the semaphore. */
    void (*lock_acquired)(uint32_t id, uintptr_t address);
    /* The calling thread is about to give it up. A permit may be returned by another thread. */
    void (*lock_released)(uint32_t id, uintptr_t address);
};

/* The table's name changes whenever its layout does. */
#define PLIM_HOOKS_SYMBOL plim_probe_hooks_v1

/*
 * A key is allocated by its add, but once it is handed out, the one who took it must release it. So
 * the blame for its block goes with it.
 */
struct plim_custody_hooks {
    /* A token for the calling stack, or 0 while the probe takes no stacks of the heap. */
    uint32_t (*caller)(void);
    /* The block is to be blamed on that stack from now on. */
    void (*entrust)(uintptr_t block, uint32_t token);
};

#define PLIM_CUSTODY_SYMBOL plim_probe_custody_v1

/*
 * The plain library carries an ELF note with this owner and type. A probe that finds one refuses
 * to measure, since that library's timers would go uncounted.
 */
#define PLIM_PLAIN_NOTE_OWNER "Plimsoll"
#define PLIM_PLAIN_NOTE_TYPE 1

#endif
