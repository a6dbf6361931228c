/* What DWARF says of an address: its function, the calls inlined there, and their lines. */
#ifndef PLIM_SYMBOLS_DEBUG_INFO_H
#define PLIM_SYMBOLS_DEBUG_INFO_H

#include "harness/symbols/elf_file.h"
#include "harness/symbols/module.h"

#include <elfutils/libdw.h>

struct plim_debug_info;

struct plim_source_call {
    char *function; /* either may be NULL; the receiver frees both */
    char *file;
    uint32_t line;
};

enum {
    PLIM_INLINE_LIMIT = 128
};

/* NULL if the file has no DWARF. It must outlive the answer. */
struct plim_debug_info *plim_debug_info_create(const struct plim_elf *file,
                                               const struct plim_symbol_search *search);
void plim_debug_info_destroy(struct plim_debug_info *info);

/* Whether its DWARF is split, and the other part cannot be read. The first such unit is tried. */
bool plim_debug_info_lacks_split(const struct plim_debug_info *info);

/* Fills in `calls`, innermost first, and returns how many; 0 if the address is not described. */
size_t plim_debug_info_find(struct plim_debug_info *info, uint64_t address,
                            struct plim_source_call calls[PLIM_INLINE_LIMIT]);

/* A function, which may be inlined, and the line that it is at. */
struct plim_scope {
    Dwarf_Die function;
    uint32_t line;
};

/* As plim_debug_info_find(), for a reader of types. */
size_t plim_debug_info_scopes(struct plim_debug_info *info, uint64_t address,
                              struct plim_scope scopes[PLIM_INLINE_LIMIT]);
Dwarf *plim_debug_info_dwarf(const struct plim_debug_info *info);

#endif
