/* POSIX locks that try before they block, so that the probe hears only of real waits. */
#include <plimsoll/sync.h>

#include "queues/src/instrument.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

struct plim_mutex {
    struct plim_lock lock;
};

struct plim_rwlock {
    struct plim_lock_label label;
    pthread_rwlock_t rwlock;
};

struct plim_semaphore {
    struct plim_lock_label label;
    sem_t permits;
};

int plim_mutex_create(const char *name, struct plim_mutex **out)
{
    if (!plim_name_is_valid(name))
        return -EINVAL;
    struct plim_mutex *mutex = malloc(sizeof *mutex);
    if (mutex == NULL)
        return -ENOMEM;
    plim_lock_init(&mutex->lock, name);
    *out = mutex;
    return 0;
}

void plim_mutex_destroy(struct plim_mutex *mutex)
{
    if (mutex == NULL)
        return;
    plim_lock_fini(&mutex->lock);
    free(mutex);
}

void plim_mutex_lock(struct plim_mutex *mutex)
{
    plim_lock_acquire(&mutex->lock);
}

void plim_mutex_unlock(struct plim_mutex *mutex)
{
    plim_lock_release(&mutex->lock);
}

int plim_rwlock_create(const char *name, struct plim_rwlock **out)
{
    if (!plim_name_is_valid(name))
        return -EINVAL;
    struct plim_rwlock *lock = malloc(sizeof *lock);
    if (lock == NULL)
        return -ENOMEM;

    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&lock->rwlock, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    plim_label_init(&lock->label, name, PLIM_LOCK_RWLOCK);
    *out = lock;
    return 0;
}

void plim_rwlock_destroy(struct plim_rwlock *lock)
{
    if (lock == NULL)
        return;
    pthread_rwlock_destroy(&lock->rwlock);
    free(lock);
}

void plim_rwlock_read_lock(struct plim_rwlock *lock)
{
    if (plim_probe() == NULL || pthread_rwlock_tryrdlock(&lock->rwlock) != 0) {
        plim_label_waiting(&lock->label);
        pthread_rwlock_rdlock(&lock->rwlock);
    }
    plim_label_acquired(&lock->label);
}

void plim_rwlock_write_lock(struct plim_rwlock *lock)
{
    if (plim_probe() == NULL || pthread_rwlock_trywrlock(&lock->rwlock) != 0) {
        plim_label_waiting(&lock->label);
        pthread_rwlock_wrlock(&lock->rwlock);
    }
    plim_label_acquired(&lock->label);
}

void plim_rwlock_unlock(struct plim_rwlock *lock)
{
    plim_label_released(&lock->label);
    pthread_rwlock_unlock(&lock->rwlock);
}

int plim_semaphore_create(const char *name, uint32_t permits, struct plim_semaphore **out)
{
    if (!plim_name_is_valid(name) || permits > INT32_MAX)
        return -EINVAL;
    struct plim_semaphore *semaphore = malloc(sizeof *semaphore);
    if (semaphore == NULL)
        return -ENOMEM;
    sem_init(&semaphore->permits, 0, permits);
    plim_label_init(&semaphore->label, name, PLIM_LOCK_SEMAPHORE);
    *out = semaphore;
    return 0;
}

void plim_semaphore_destroy(struct plim_semaphore *semaphore)
{
    if (semaphore == NULL)
        return;
    sem_destroy(&semaphore->permits);
    free(semaphore);
}

void plim_semaphore_acquire(struct plim_semaphore *semaphore)
{
    if (sem_trywait(&semaphore->permits) != 0) {
        plim_label_waiting(&semaphore->label);
        while (sem_wait(&semaphore->permits) != 0 && errno == EINTR)
            continue;
    }
    plim_label_acquired(&semaphore->label);
}

void plim_semaphore_release(struct plim_semaphore *semaphore)
{
    plim_label_released(&semaphore->label);
    sem_post(&semaphore->permits);
}
