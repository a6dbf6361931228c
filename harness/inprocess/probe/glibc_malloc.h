/*
 * glibc's own allocator is still in the process. A block that passes between it and jemalloc is a
 * crash, and one that stays in it is missing from jemalloc's statistics.
 */
#ifndef PLIM_INPROCESS_PROBE_GLIBC_MALLOC_H
#define PLIM_INPROCESS_PROBE_GLIBC_MALLOC_H

#include <stdint.h>

/* From now on, whoever looks malloc or one of its kin up in the C library itself gets jemalloc's.
 */
void plim_glibc_malloc_redirect(void);

/* What is live in glibc's allocator all the same, with its overhead. */
int64_t plim_glibc_malloc_bytes(void);

#endif
