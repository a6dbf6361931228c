#include "harness/inprocess/probe/next.h"

#include <dlfcn.h>
#include <errno.h>

/* The linker's names for the ends of the section. */
extern struct plim_next __start_plim_next[] __attribute__((visibility("hidden")));
extern struct plim_next __stop_plim_next[] __attribute__((visibility("hidden")));

plim_function plim_next_look_up(struct plim_next *next)
{
    const int saved = errno;
    const plim_function function = __extension__(plim_function) dlsym(RTLD_NEXT, next->name);
    atomic_store_explicit(&next->function, function, memory_order_relaxed);
    errno = saved;
    return function;
}

/*
 * None may be left for its first use. dlsym() clears what dlerror() would say, is not safe in a
 * signal handler, and waits for any dlopen(), whose constructors may be waiting for this thread.
 */
__attribute__((constructor(101))) static void look_up_all(void)
{
    for (struct plim_next *next = __start_plim_next; next != __stop_plim_next; next++)
        plim_next_get(next);
}
