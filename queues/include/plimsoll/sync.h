/*
 * Named locks. With the instrumented library, Plimsoll reports wait and hold times under each
 * name, and who holds and who waits for what in a stall. Otherwise they are the POSIX ones.
 *
 * A name has 1 to 63 bytes and is copied; locks that share one are reported together. Each create
 * returns 0, -EINVAL (a bad name or count) or -ENOMEM, and writes *out only on success. Each
 * destroy accepts NULL, and needs a lock that no thread holds or waits for.
 */
#ifndef PLIMSOLL_SYNC_H
#define PLIMSOLL_SYNC_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Not recursive. */
struct plim_mutex;
int plim_mutex_create(const char *name, struct plim_mutex **out);
void plim_mutex_destroy(struct plim_mutex *mutex);
void plim_mutex_lock(struct plim_mutex *mutex);
void plim_mutex_unlock(struct plim_mutex *mutex);

/* Not recursive: as in Go, a waiting writer keeps new readers out. */
struct plim_rwlock;
int plim_rwlock_create(const char *name, struct plim_rwlock **out);
void plim_rwlock_destroy(struct plim_rwlock *lock);
void plim_rwlock_read_lock(struct plim_rwlock *lock);
void plim_rwlock_write_lock(struct plim_rwlock *lock);
void plim_rwlock_unlock(struct plim_rwlock *lock);

/* Starts with 0 to INT32_MAX permits. A permit may be released by any thread. */
struct plim_semaphore;
int plim_semaphore_create(const char *name, uint32_t permits, struct plim_semaphore **out);
void plim_semaphore_destroy(struct plim_semaphore *semaphore);
void plim_semaphore_acquire(struct plim_semaphore *semaphore);
void plim_semaphore_release(struct plim_semaphore *semaphore);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
