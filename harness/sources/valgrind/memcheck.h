/* The XML output of Memcheck, in protocols 4 to 6. */
#ifndef PLIM_SOURCES_VALGRIND_MEMCHECK_H
#define PLIM_SOURCES_VALGRIND_MEMCHECK_H

#include "harness/model/recording.h"
#include "harness/util/error.h"

enum {
    PLIM_MEMCHECK_SIZE_LIMIT = 256 << 20,
    PLIM_MEMCHECK_TEXT_LIMIT = 4096,  /* a longer name or message is cut */
    PLIM_MEMCHECK_DEPTH_LIMIT = 500,  /* frames of a stack, which is Valgrind's own limit */
    PLIM_MEMCHECK_ERROR_LIMIT = 1000, /* the rest are counted in a note */
};

/*
 * Adds the findings to recording->memory_errors: invalid accesses and the like in the order of
 * their coming, then definite and indirect leaks, largest first. A leak that several checks report
 * counts once, as the last saw it. Sets `*fatal_stack` to where a signal ended the program, or to
 * PLIM_NO_STACK.
 *
 * Returns 0 if the output is whole. Otherwise the findings before the fault are still added, and
 * it returns, with a message, -ENODATA if the output is cut short, -EFBIG or -EINVAL.
 */
int plim_memcheck_read(const char *xml, size_t size, struct plim_recording *recording,
                       uint32_t *fatal_stack, struct plim_error *err);

#endif
