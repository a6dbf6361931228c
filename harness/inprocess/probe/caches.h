/*
 * jemalloc tells the bytes in other threads' caches, but not the blocks, and only a cache's owner
 * can flush it. A scenario's threads are at rest for each sample, so they can be made to.
 */
#ifndef PLIM_INPROCESS_PROBE_CACHES_H
#define PLIM_INPROCESS_PROBE_CACHES_H

/* For scenarios only: it takes over a signal. */
void plim_caches_start(void);

/*
 * Has each other thread flush its cache. That needs them all to wait, with no timeout, on a
 * condition, semaphore or barrier, where a signal goes unnoticed. After one miss it does nothing.
 */
void plim_caches_flush_others(void);

#endif
