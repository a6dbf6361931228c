#include "harness/inprocess/probe/agent/thread.h"

#include "harness/inprocess/probe/agent/line.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/probe.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STACK_BYTES = 512 << 10,
    FIRST_WAIT_MS = 20, /* most children have called exec() or exit() by then, and never connect */
    WAIT_MS = 100,      /* between looks at whether the socket and the program are still there */
};

static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER; /* held from a pause to its end */
static pthread_t thread;
static _Atomic pid_t owner; /* the process in which `thread` runs; vfork() shares this memory */
static _Atomic pid_t thread_id;
static atomic_bool stopping;
static atomic_bool main_ended;
static pthread_key_t main_key;

/* A process lasts as long as any thread, and a main thread that has ended is still listed. */
static bool is_last_thread(void)
{
    struct stat tasks;
    return main_ended && (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink <= 2 + 2);
}

static void *serve(void *unused)
{
    (void)unused;
    plim_own_depth++;
    thread_id = gettid();
    poll(NULL, 0, FIRST_WAIT_MS);
    for (int fd = PLIM_LINE_DOWN; fd != PLIM_LINE_GONE && !stopping && !is_last_thread();) {
        plim_line_hold();
        if (fd >= 0)
            plim_line_answer_waiting();
        fd = plim_line_connect();
        plim_line_release();
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_MS);
    }
    return NULL;
}

/* With every signal blocked, so that the program's are all handled by its own threads. */
static void launch(void)
{
    const int saved = errno;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    plim_own_depth++;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    stopping = false;
    /* Thread-local storage comes out of the stack, and a program may have much of it. */
    const bool runs = pthread_create(&thread, &small, serve, NULL) == 0 ||
                      pthread_create(&thread, NULL, serve, NULL) == 0;
    pthread_attr_destroy(&small);
    plim_own_threads = runs;
    owner = runs ? getpid() : 0;
    plim_own_depth--;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = saved;
}

static void note_main_ended(void *unused)
{
    (void)unused;
    main_ended = true;
}

static void launch_from_main(void)
{
    control = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    main_ended = false;
    pthread_setspecific(main_key, &main_key);
    launch();
}

void plim_agent_thread_start(void)
{
    if (pthread_key_create(&main_key, note_main_ended) != 0)
        return;
    launch_from_main();
    /* A new thread allocates, and some other allocator may still be locked when this runs. */
    if (plim_probe_works())
        pthread_atfork(NULL, NULL, launch_from_main);
}

bool plim_agent_thread_pause(void)
{
    if (owner != getpid())
        return false;
    pthread_mutex_lock(&control);
    stopping = true;
    if (owner != 0 && pthread_join(thread, NULL) == 0) {
        /* The kernel counts it for a moment longer. */
        while (tgkill(owner, thread_id, 0) == 0)
            poll(NULL, 0, 1);
    }
    return true;
}

void plim_agent_thread_resume(bool paused)
{
    if (!paused)
        return;
    launch();
    pthread_mutex_unlock(&control);
}
