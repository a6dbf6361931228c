/* Taking a key of a known size from a workqueue. */
#ifndef SCENARIOS_KEYS_H
#define SCENARIOS_KEYS_H

#include <plimsoll/workqueue.h>

#include <errno.h>
#include <string.h>

/* Copies the next key to `key`. Returns as plim_workqueue_get does or, without `wait`, try_get. */
static inline int take_key(struct plim_workqueue *queue, bool wait, void *key, size_t size)
{
    const char *bytes = NULL;
    size_t len = 0;
    int rc = wait ? plim_workqueue_get(queue, &bytes, &len)
                  : plim_workqueue_try_get(queue, &bytes, &len);
    if (rc < 0)
        return rc;
    if (len != size)
        return -EBADMSG;
    memcpy(key, bytes, size);
    return 0;
}

#endif
