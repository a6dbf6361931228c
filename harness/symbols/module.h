/* Where a process had its programs and libraries, and where their files may be. */
#ifndef PLIM_SYMBOLS_MODULE_H
#define PLIM_SYMBOLS_MODULE_H

#include "harness/model/result.h"

#include <sys/types.h>

/* A loaded program or library, as the dynamic linker lists it. */
struct plim_module {
    const char *path;
    uint64_t start; /* the addresses that it covers */
    uint64_t end;
    uint64_t bias; /* added to the addresses in the file */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if it has none */
    bool is_program;      /* known only where its file was deleted */
    pid_t pid;            /* of the process that has it loaded now, or 0 */
};

/* An executable part of a file, as /proc/PID/maps or a profile lists it. */
struct plim_mapping {
    const char *path;
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the file */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if it is not known */
    bool is_program;      /* rather than a library */
    bool as_linked;       /* an address less `start` is the file's own, and `offset` is 0 */
};

/* Where to look for the files of a process that ran elsewhere. All zeroes is this machine. */
struct plim_symbol_search {
    struct plim_strings binaries;   /* tried first, for the program or a library of that name */
    const char *sysroot;            /* put before each path, or NULL */
    struct plim_strings debug_dirs; /* tried before /usr/lib/debug */
};

#endif
