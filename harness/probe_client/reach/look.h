/* What the parts of one look at a process's references share. */
#ifndef PLIM_PROBE_CLIENT_REACH_LOOK_H
#define PLIM_PROBE_CLIENT_REACH_LOOK_H

#include "harness/graph/naming.h"
#include "harness/graph/sample.h"
#include "harness/inprocess/probe/blocks_protocol.h"
#include "harness/probe_client/client.h"
#include "harness/probe_client/reach/pause.h"
#include "harness/symbols/locals.h"

/* A stack that has made blocks, or freed those of another. */
struct plim_look_site {
    struct plim_fate_record record;
    uint64_t *addresses;
    size_t depth;
    uint32_t stack;      /* PLIM_NO_STACK until it is needed, as most never are */
    uint64_t typed_size; /* the size of block for which `type` was sought, or 0 */
    struct plim_type type;
};

struct plim_look_mapping {
    uint64_t start;
    uint64_t end;
    bool is_main_stack;
};

/* A module's thread-local storage in one thread. */
struct plim_look_tls {
    const struct plim_storage_record *module;
    uint64_t start;
};

/* The used part of a thread's stack at the pause, from its stack pointer up. */
struct plim_look_stack {
    uint64_t *words;
    size_t word_count;
    bool is_unwound; /* that is done once a path begins in it */
    PLIM_VEC(struct plim_call_frame) frames;
};

/* What a root of the graph is. */
struct plim_look_root {
    char *name;              /* NULL for a variable */
    struct plim_place place; /* of that variable */
    bool has_symbol;
};

struct plim_look {
    struct plim_client *client;
    struct plim_variables *variables;
    struct plim_graph graph;
    bool is_of_all;      /* it is about the whole heap, and not about some lines */
    bool has_all_blocks; /* and not only those that were followed */

    struct plim_answerer_record answerer;
    PLIM_VEC(struct plim_storage_record) modules;
    PLIM_VEC(struct plim_look_site) sites; /* by their number in the graph, less 1 */
    PLIM_VEC(struct plim_look_site) releases;
    struct plim_intern site_numbers; /* the probe's, to positions in `sites` */

    struct plim_pause pause;
    pid_t reading;                               /* the thread through which memory is read */
    PLIM_VEC(struct plim_block_record) blocks;   /* until they are labelled */
    PLIM_VEC(struct plim_look_mapping) mappings; /* those that may hold references */
    PLIM_VEC(struct plim_look_tls) tls;
    PLIM_VEC(struct plim_look_stack) stacks; /* in the order of the pause's threads */
    PLIM_VEC(uint64_t) epoll_data;
    PLIM_VEC(struct plim_look_root) roots; /* in the graph's order */
};

/* The steps of a look, in their order. The second and third are taken while the process stands. */

/* tables.c: what the probe knows. Both fail only as the channel does. */
int plim_look_ask_fates(struct plim_look *look, struct plim_error *err);
int plim_look_ask_blocks(struct plim_look *look, struct plim_error *err);
/* The number of a site's stack in the recording. */
uint32_t plim_look_stack(struct plim_look *look, struct plim_look_site *site);

/* memory.c: scans all that may hold a reference. Returns 0 or a negative errno. */
int plim_look_read(struct plim_look *look);
/* One word, or 0. The process need not stand still. */
uint64_t plim_look_word(const struct plim_look *look, uint64_t address);

/* tables.c again: gives the followed blocks their sites, which can wait until the process runs. */
void plim_look_label_blocks(struct plim_look *look);

/* roots.c: divides what lies outside the heap into roots. */
void plim_look_find_roots(struct plim_look *look);

/* frames.c: a local variable that had this pointer, and at which offset; false if none is known. */
bool plim_look_local(struct plim_look *look, uint64_t pointer, struct plim_variable *variable,
                     uint64_t *offset);

/* paths.c: names the paths to the sampled blocks. */
void plim_look_name_paths(struct plim_look *look, const struct plim_search *search,
                          const struct plim_cohort *cohorts, const struct plim_samples *samples,
                          struct plim_reachability *found);

#endif
