/*
 * The records that answer PLIM_ASK_FATES and PLIM_ASK_BLOCKS. The address of a block travels with
 * its bits inverted, or the buffers on its way would seem to hold the block.
 *
 * If the `b` of PLIM_ASK_FATES is set, only the sites that hold something are sent.
 */
#ifndef PLIM_INPROCESS_PROBE_BLOCKS_PROTOCOL_H
#define PLIM_INPROCESS_PROBE_BLOCKS_PROTOCOL_H

#include "harness/inprocess/probe/protocol.h"

/* The thread that answers. */
struct plim_answerer_record {
    uint32_t thread;
    uint32_t is_own; /* the probe's, and not the program's */
};

/* Where a module keeps its variables. */
struct plim_storage_record {
    uint64_t start;
    uint64_t end;
    uint64_t tls_module; /* its number for thread-local storage, if it has any */
    uint64_t tls_size;
    uint64_t is_own; /* the probe or the allocator, whose pointers hold nothing */
};

/* A stack that has made blocks, or freed those of another. Tail: its return addresses. */
struct plim_fate_record {
    uint32_t site;
    uint32_t made_by;      /* the site whose blocks it freed, or 0 */
    uint32_t made;         /* this many blocks, since tracking began */
    uint32_t longest_life; /* the most that it made while one of them lived that is now freed */
    uint64_t freed;        /* for one that freed, an estimate from samples */
};

/* So many blocks of one size, end to end. One alone may lie anywhere in that size. */
struct plim_extent_record {
    uint64_t inverted_start;
    uint64_t block_size;
    uint64_t count;
};

/* A BLOCKS record is any number of these, and comes after every EXTENT. */
struct plim_block_record {
    uint64_t inverted_start;
    uint64_t size;
    uint32_t site;
    uint32_t birth; /* how many its site had made before it */
};

#endif
