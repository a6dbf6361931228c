#include "harness/inprocess/probe/caches.h"

#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/own.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FLUSH_SIGNAL (SIGRTMAX - 4)

enum {
    PAUSE_NS = 50000,
    PAUSES = 10000,      /* half a second, for a thread that is on its way to rest */
    CONTENDED_MUTEX = 2, /* what glibc waits on; such a mutex could be jemalloc's own */
};

/* The fields of /proc/PID/task/TID/syscall. */
enum field {
    NUMBER,
    FUTEX,
    OPERATION,
    VALUE,
    TIMEOUT,
    STACK_POINTER = 7,
    FIELDS
};

enum doing {
    GONE,
    RESTING,
    BUSY,
    SLEEPING
};

static bool enabled;
static sem_t answered;
static atomic_uintptr_t resting_at; /* the stack pointer with which the thread was seen to rest */

static uintptr_t stack_pointer(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    (void)context;
    return 0;
#endif
}

static void flush(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number, (void)info;
    const int saved = errno;
    if (stack_pointer(context) == resting_at) /* otherwise it woke, and may be inside malloc */
        plim_allocator_flush_cache();
    sem_post(&answered);
    errno = saved;
}

void plim_caches_start(void)
{
    const struct sigaction action = {.sa_sigaction = flush, .sa_flags = SA_SIGINFO | SA_RESTART};
    enabled = sem_init(&answered, 0, 0) == 0 && sigaction(FLUSH_SIGNAL, &action, NULL) == 0;
}

static enum doing look_at(pid_t thread)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%d/syscall", (int)thread);
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return GONE;
    const ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    if (size <= 0)
        return GONE;
    text[size] = '\0';
    if (text[0] < '0' || text[0] > '9') /* "running", or -1 outside a system call */
        return BUSY;

    uint64_t fields[FIELDS];
    char *at = text;
    for (size_t i = 0; i < FIELDS; i++)
        fields[i] = strtoull(at, &at, 0);
    const int operation = (int)fields[OPERATION] & FUTEX_CMD_MASK;
    if (fields[NUMBER] != SYS_futex ||
        (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) ||
        (operation == FUTEX_WAIT && fields[VALUE] == CONTENDED_MUTEX))
        return BUSY;
    resting_at = fields[STACK_POINTER];
    return fields[TIMEOUT] == 0 ? RESTING : SLEEPING;
}

static bool flush_thread(pid_t thread)
{
    enum doing doing = look_at(thread);
    for (unsigned pauses = 0; doing == BUSY && pauses < PAUSES; pauses++) {
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        doing = look_at(thread);
    }
    if (doing != RESTING)
        return doing == GONE;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec++;
    return tgkill(getpid(), thread, FLUSH_SIGNAL) == 0 &&
           sem_clockwait(&answered, CLOCK_MONOTONIC, &deadline) == 0;
}

void plim_caches_flush_others(void)
{
    if (!enabled)
        return;
    plim_own_depth++;
    const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[2048]; /* opendir() would use the heap */
    for (ssize_t size = 0; enabled && (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (ssize_t at = 0; at < size && enabled;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
            enabled = thread == 0 || thread == gettid() || flush_thread(thread);
            at += entry->d_reclen;
        }
    }
    if (folder >= 0)
        close(folder);
    plim_own_depth--;
}
