/* The limiter as the workqueue that owns it uses it: under the queue's lock, not its own. */
#ifndef PLIM_QUEUES_LIMITER_H
#define PLIM_QUEUES_LIMITER_H

#include <plimsoll/limiter.h>

#include <stdbool.h>

/* Reports the failure counts under the queue's name, and applies its policy on capacity. */
void plim_limiter_adopt(struct plim_limiter *limiter, const char *queue_name, bool keep_peak);

/* No key is waiting, so there is no debt to report until the next one does. */
void plim_limiter_idle_locked(struct plim_limiter *limiter);

int plim_limiter_when_locked(struct plim_limiter *limiter, const void *key, size_t key_len,
                             int64_t now_ns, int64_t *delay_ns);
void plim_limiter_forget_locked(struct plim_limiter *limiter, const void *key, size_t key_len);
uint64_t plim_limiter_num_requeues_locked(const struct plim_limiter *limiter, const void *key,
                                          size_t key_len);
size_t plim_limiter_tracked_locked(const struct plim_limiter *limiter);

#endif
