/* What DWARF says lies at a place in an object. It describes the program, and reads no memory. */
#ifndef PLIM_SYMBOLS_TYPES_H
#define PLIM_SYMBOLS_TYPES_H

#include "harness/symbols/variables.h"

/* A word in an object. */
struct plim_member {
    char *name;         /* ".bus.slots[]", less the standard library's own members; free it */
    const char *within; /* the outermost type on the way that is the user's, or NULL */
    bool is_pointer;
    struct plim_type target;  /* what it points to; unknown for `void *`, or in a union */
    struct plim_type element; /* of the standard container that it is a part of, if it is */
};

struct plim_member plim_type_member(struct plim_variables *variables, struct plim_type type,
                                    uint64_t offset);

bool plim_type_is_known(struct plim_type type);
bool plim_type_equal(struct plim_type a, struct plim_type b);
bool plim_type_is_pointer(struct plim_type type);
/* Whether it is the part that links a node of a standard list, tree or hash table. */
bool plim_type_is_node_base(struct plim_type type);
uint64_t plim_type_size(struct plim_type type); /* 0 if it is not known */
char *plim_type_name(struct plim_type type);    /* or NULL; the caller frees it */

/*
 * The struct that a stack allocates a block of this size class for, as far as its caller's return
 * type or a variable declared on that line tells. `addresses` are return addresses.
 */
struct plim_type plim_type_allocated(struct plim_variables *variables, const uint64_t *addresses,
                                     size_t depth, uint64_t block_size);

#endif
