#include "harness/inprocess/probe/children.h"

#include "harness/inprocess/probe/own.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t started;

static void count(void)
{
    started++;
}

static void forget(void)
{
    started = 0;
}

void plim_children_start(void)
{
    pthread_atfork(NULL, count, forget);
}

uint64_t plim_children_started(void)
{
    return started;
}

/* These start their shell without the handlers of fork(). */

PLIM_EXPORT int system(const char *command)
{
    count();
    return PLIM_NEXT(system)(command);
}

PLIM_EXPORT FILE *popen(const char *command, const char *modes)
{
    count();
    return PLIM_NEXT(popen)(command, modes);
}
