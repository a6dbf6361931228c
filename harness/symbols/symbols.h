/* Turns one process's addresses into frames, from its files on disk. For one thread at a time. */
#ifndef PLIM_SYMBOLS_SYMBOLS_H
#define PLIM_SYMBOLS_SYMBOLS_H

#include "harness/model/result.h"

#include <sys/types.h>

struct plim_symbols;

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

/*
 * Frames and stacks go into `recording`, which must stay where it is, and so does a note on each
 * file that is missing or is not the one that was loaded.
 */
struct plim_symbols *plim_symbols_create(struct plim_recording *recording);
void plim_symbols_destroy(struct plim_symbols *symbols);

/* Call it before any address is asked for. `search` must outlive the object. */
void plim_symbols_search(struct plim_symbols *symbols, const struct plim_symbol_search *search);

/*
 * Adding a module again is cheap and changes nothing. One that overlaps an earlier one takes over
 * its addresses. A file is read only when an address in it is asked for, but a running process's
 * own files are held open from now on, so that they may be deleted or rebuilt.
 */
void plim_symbols_add_module(struct plim_symbols *symbols, const struct plim_module *module);
void plim_symbols_add_mapping(struct plim_symbols *symbols, const struct plim_mapping *mapping);

/*
 * Without a build id, the best evidence that a file is the one that ran is that return addresses
 * follow call instructions in it. Show all that are known before asking for any. Sorts them.
 */
void plim_symbols_vet(struct plim_symbols *symbols, uint64_t *addresses, size_t count);

/* The frames at one instruction, innermost first; at least one. Valid until the next call. */
const uint32_t *plim_symbols_frames(struct plim_symbols *symbols, uint64_t address, size_t *count);

/* The number of the stack with these return addresses, innermost first, with inlined calls. */
uint32_t plim_symbols_stack(struct plim_symbols *symbols, const uint64_t *addresses, size_t depth);

/*
 * Reads the source lines around the blamed frames that a report shows: of the sites, the largest
 * holders, stalled threads and memory errors. Call it after the judge. A missing file is skipped.
 */
void plim_excerpts_attach(struct plim_result *result);

#endif
