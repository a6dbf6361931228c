#undef _FORTIFY_SOURCE /* it would define some of these functions inline */

#include "harness/inprocess/probe/descriptors.h"

#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/libunwind.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static _Atomic uint64_t connections;

int plim_descriptors_opened(int fd)
{
    if (fd >= 0 && plim_sites_tracking(PLIM_RESOURCE_FDS))
        plim_ledger_add(PLIM_RESOURCE_FDS, (uintptr_t)fd, 1);
    return fd;
}

static int accepted(int fd)
{
    if (fd >= 0)
        atomic_fetch_add_explicit(&connections, 1, memory_order_relaxed);
    return plim_descriptors_opened(fd);
}

uint64_t plim_descriptors_accepted(void)
{
    return connections;
}

static bool is_open(uintptr_t fd)
{
    return fcntl((int)fd, F_GETFD) >= 0;
}

void plim_descriptors_prune(void)
{
    plim_ledger_prune(PLIM_RESOURCE_FDS, is_open);
}

static FILE *opened_stream(FILE *stream)
{
    if (stream != NULL)
        plim_descriptors_opened(fileno(stream));
    return stream;
}

static DIR *opened_folder(DIR *folder)
{
    if (folder != NULL)
        plim_descriptors_opened(dirfd(folder));
    return folder;
}

static int opened_pair(int rc, const int fds[2])
{
    for (size_t i = 0; i < 2 && rc == 0; i++)
        plim_descriptors_opened(fds[i]);
    return rc;
}

/* libunwind asks for a pipe, which it no longer needs; see libunwind.c. */
PLIM_EXPORT int pipe2(int fds[2], int flags)
{
    if (plim_libunwind_holds((uintptr_t)__builtin_return_address(0)))
        return -1;
    return opened_pair(PLIM_NEXT(pipe2)(fds, flags), fds);
}

#define OPENS(type, noted, name, parameters, arguments) \
    PLIM_EXPORT type name parameters                    \
    {                                                   \
        return noted(PLIM_NEXT(name) arguments);        \
    }

#define OPENS_FD(name, parameters, arguments) \
    OPENS(int, plim_descriptors_opened, name, parameters, arguments)

#define OPENS_PAIR(name, parameters, arguments)             \
    PLIM_EXPORT int name parameters                         \
    {                                                       \
        return opened_pair(PLIM_NEXT(name) arguments, fds); \
    }

/* For the calls whose last argument, the mode, is there only if `flags` says so. */
#define OPENS_PATH(name, parameters, arguments)                                          \
    PLIM_EXPORT int name parameters                                                      \
    {                                                                                    \
        va_list rest;                                                                    \
        va_start(rest, flags);                                                           \
        const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE; \
        const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                          \
        va_end(rest);                                                                    \
        return plim_descriptors_opened(PLIM_NEXT(name) arguments);                       \
    }

/* What open() becomes in a program built with _FORTIFY_SOURCE. */
int __open_2(const char *path, int flags);
int __open64_2(const char *path, int flags);

/* clang-format off */
OPENS_PATH(open, (const char *path, int flags, ...), (path, flags, mode))
OPENS_PATH(open64, (const char *path, int flags, ...), (path, flags, mode))
OPENS_PATH(openat, (int at, const char *path, int flags, ...), (at, path, flags, mode))
OPENS_PATH(openat64, (int at, const char *path, int flags, ...), (at, path, flags, mode))
OPENS_FD(__open_2, (const char *path, int flags), (path, flags))
OPENS_FD(__open64_2, (const char *path, int flags), (path, flags))
OPENS_FD(mkstemp, (char *pattern), (pattern))
OPENS_FD(dup, (int fd), (fd))
OPENS_FD(socket, (int domain, int type, int protocol), (domain, type, protocol))
OPENS_FD(eventfd, (unsigned count, int flags), (count, flags))
OPENS_FD(epoll_create, (int size), (size))
OPENS_FD(epoll_create1, (int flags), (flags))
OPENS_FD(inotify_init1, (int flags), (flags))
OPENS_FD(memfd_create, (const char *name, unsigned flags), (name, flags))
OPENS_PAIR(pipe, (int fds[2]), (fds))
OPENS_PAIR(socketpair, (int domain, int type, int protocol, int fds[2]),
           (domain, type, protocol, fds))
OPENS(FILE *, opened_stream, fopen, (const char *path, const char *mode), (path, mode))
OPENS(FILE *, opened_stream, fopen64, (const char *path, const char *mode), (path, mode))
OPENS(FILE *, opened_stream, tmpfile, (void), ())
OPENS(DIR *, opened_folder, opendir, (const char *path), (path))

/* glibc declares these two with a transparent union, which ISO C does not know. */
#pragma GCC diagnostic ignored "-Wpedantic"
OPENS(int, accepted, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *size), (fd, peer, size))
OPENS(int, accepted, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *size, int flags),
      (fd, peer, size, flags))
/* clang-format on */
