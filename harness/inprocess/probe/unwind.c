#include "harness/inprocess/probe/unwind.h"

#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/departed.h"
#include "harness/inprocess/probe/modules.h"
#include "harness/inprocess/probe/own.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

enum {
    OWN_FRAMES = 12
}; /* room for those of the probe and the allocator, which are dropped */

static int (*backtrace)(void **frames, int capacity);
static struct plim_range probe_code;

/* The ELF ABI's tls_index, for libunwind's thread-local variables, and the function that takes it.
 */
static struct tls_index {
    size_t module;
    size_t offset;
} unwinder_tls;
void *__tls_get_addr(struct tls_index *index);

/*
 * A child forked while some thread is inside libunwind inherits its mutex locked. So unwinding
 * takes this for reading and fork() takes it for writing. Readers never wait, as they may hold
 * locks that fork() goes on to need.
 */
static pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static void close_gate(void)
{
    pthread_rwlock_wrlock(&fork_gate);
}

static void open_gate(void)
{
    pthread_rwlock_unlock(&fork_gate);
}

static void renew_gate(void)
{
    fork_gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

const char *plim_unwind_start(void)
{
    /* In the global scope its _Unwind_* would displace libgcc's, and break C++ exceptions. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (library != NULL)
        backtrace = __extension__(int (*)(void **, int)) dlsym(library, "unw_backtrace");
    if (library == NULL || backtrace == NULL)
        return "libunwind.so.8 cannot be loaded; install the package libunwind8";
    dlinfo(library, RTLD_DI_TLS_MODID, &unwinder_tls.module);
    probe_code = plim_modules_library_at((uintptr_t)plim_unwind_start);
    pthread_atfork(close_gate, open_gate, renew_gate);

    /* The first use sets up caches, which should not show as a step in the middle of a run. */
    uintptr_t frames[PLIM_STACK_LIMIT];
    return plim_unwind(frames) > 0 ? NULL : "libunwind finds no stack frames";
}

/* glibc allocates those variables at their first use, which must not be inside malloc itself. */
void plim_unwind_enter_thread(void)
{
    plim_own_depth++;
    if (unwinder_tls.module != 0)
        __tls_get_addr(&unwinder_tls);
    plim_own_depth--;
}

size_t plim_unwind(uintptr_t frames[PLIM_STACK_LIMIT])
{
    if (backtrace == NULL || pthread_rwlock_tryrdlock(&fork_gate) != 0)
        return 0;
    const int saved = errno;
    void *all[PLIM_STACK_LIMIT + OWN_FRAMES];
    plim_own_depth++;
    const int count = backtrace(all, PLIM_STACK_LIMIT + OWN_FRAMES);
    plim_own_depth--;
    pthread_rwlock_unlock(&fork_gate);
    errno = saved;

    const struct plim_range allocator = plim_allocator_code();
    const bool any_departed = plim_departed_count() > 0;
    size_t depth = 0;
    for (int i = 0; i < count && depth < PLIM_STACK_LIMIT; i++) {
        const uintptr_t frame = (uintptr_t)all[i];
        if (!plim_range_holds(probe_code, frame) && !plim_range_holds(allocator, frame))
            frames[depth++] = any_departed ? plim_departed_alias(frame) : frame;
    }
    return depth;
}
