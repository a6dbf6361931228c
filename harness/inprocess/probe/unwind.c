#include "harness/inprocess/probe/unwind.h"

#include "harness/inprocess/probe/departed.h"
#include "harness/inprocess/probe/libunwind.h"
#include "harness/inprocess/probe/modules.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/stack.h"

#include <errno.h>
#include <pthread.h>

enum {
    OWN_FRAMES = 20, /* room for those of the probe and the allocator, which are dropped */
    HIDDEN_LIMIT = 3,
};

struct trace {
    uintptr_t *frames;
    size_t depth;
};

static struct plim_range hidden[HIDDEN_LIMIT];
static size_t hidden_count;

/*
 * A child forked while some thread is inside libunwind inherits its mutex locked. So unwinding
 * takes its lane's gate for reading and fork() takes all for writing. Readers never wait, as they
 * may hold locks that fork() goes on to need.
 */
static struct gate {
    _Alignas(64) pthread_rwlock_t lock;
} fork_gates[PLIM_LANES];

static void close_gates(void)
{
    for (size_t i = 0; i < PLIM_LANES; i++)
        pthread_rwlock_wrlock(&fork_gates[i].lock);
}

static void open_gates(void)
{
    for (size_t i = 0; i < PLIM_LANES; i++)
        pthread_rwlock_unlock(&fork_gates[i].lock);
}

static void renew_gates(void)
{
    for (size_t i = 0; i < PLIM_LANES; i++)
        fork_gates[i] = (struct gate){PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
}

const char *plim_unwind_start(void)
{
    plim_stack_enter_main_thread();
    const char *failure = plim_libunwind_load();
    if (failure != NULL)
        return failure;
    plim_unwind_hide(plim_modules_library_at((uintptr_t)plim_unwind_start));
    renew_gates();
    pthread_atfork(close_gates, open_gates, renew_gates);

    /* The first use sets up caches, which should not show as a step in the middle of a run. */
    uintptr_t frames[PLIM_STACK_LIMIT];
    return plim_unwind(frames) > 0 ? NULL : "libunwind finds no stack frames";
}

void plim_unwind_hide(struct plim_range code)
{
    if (hidden_count < HIDDEN_LIMIT)
        hidden[hidden_count++] = code;
}

void plim_unwind_enter_thread(void)
{
    plim_own_depth++;
    plim_stack_enter_thread();
    plim_libunwind_enter_thread();
    plim_own_depth--;
}

static bool is_hidden(uintptr_t frame)
{
    return plim_range_holds(hidden[0], frame) || plim_range_holds(hidden[1], frame) ||
           plim_range_holds(hidden[2], frame);
}

static void take_trace(void *argument)
{
    pthread_rwlock_t *gate = &fork_gates[plim_own_lane()].lock;
    if (pthread_rwlock_tryrdlock(gate) != 0)
        return;
    const int saved = errno;
    void *all[PLIM_STACK_LIMIT + OWN_FRAMES];
    plim_own_depth++;
    const size_t count = plim_libunwind_backtrace(all, PLIM_STACK_LIMIT + OWN_FRAMES);
    plim_own_depth--;
    pthread_rwlock_unlock(gate);
    errno = saved;

    struct trace *trace = argument;
    const bool any_departed = plim_departed_count() > 0;
    size_t depth = 0;
    for (size_t i = 0; i < count && depth < PLIM_STACK_LIMIT; i++) {
        const uintptr_t frame = (uintptr_t)all[i];
        if (!is_hidden(frame))
            trace->frames[depth++] = any_departed ? plim_departed_alias(frame) : frame;
    }
    trace->depth = depth;
}

size_t plim_unwind(uintptr_t frames[PLIM_STACK_LIMIT])
{
    struct trace trace = {0};
    trace.frames = frames;
    plim_stack_call(take_trace, &trace);
    return trace.depth;
}
