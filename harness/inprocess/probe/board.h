/*
 * Memory that a scenario's process shares with plimsoll, for what must be readable when that
 * process can no longer answer: how far it has come, and who holds and awaits each named lock.
 */
#ifndef PLIM_INPROCESS_PROBE_BOARD_H
#define PLIM_INPROCESS_PROBE_BOARD_H

#include <stdatomic.h>
#include <stdint.h>

/* Locks and threads past these limits go unrecorded. */
enum {
    PLIM_BOARD_LOCKS = 256,
    PLIM_BOARD_THREADS = 256,
    PLIM_BOARD_HOLDS = 16,
};

/* All the locks of one name. */
struct plim_board_lock {
    char name[124];
    uint32_t kind; /* enum plim_lock_kind */
    _Atomic uint64_t acquisitions;
    _Atomic uint64_t contentions;
    _Atomic uint64_t wait_ns;
    _Atomic uint64_t longest_wait_ns;
    _Atomic uint64_t hold_ns;
    _Atomic uint64_t longest_hold_ns;
};

/* A thread's claim on one lock, which it holds or awaits. */
struct plim_board_claim {
    _Atomic uintptr_t address; /* 0 if there is no claim */
    uint32_t lock;
    uint32_t weight; /* how many acquisitions its time stands for; 0 if it is not timed */
    uint64_t since_ns;
};

struct plim_board_thread {
    _Atomic uint32_t id; /* 0 if the slot is free */
    struct plim_board_claim awaits;
    struct plim_board_claim holds[PLIM_BOARD_HOLDS];
};

struct plim_board {
    _Atomic uint64_t ops;   /* completed */
    _Atomic uint64_t calls; /* of the scenario's other functions, completed */
    _Atomic uint32_t lock_count;
    struct plim_board_lock locks[PLIM_BOARD_LOCKS];
    struct plim_board_thread threads[PLIM_BOARD_THREADS];
};

#endif
