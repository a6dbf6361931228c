/* Finds separate debug files where gdb would, but on this machine only: it asks no server. */
#ifndef PLIM_SYMBOLS_DEBUG_FILE_H
#define PLIM_SYMBOLS_DEBUG_FILE_H

#include "harness/symbols/elf_file.h"
#include "harness/symbols/module.h"

/* Each gives NULL unless a file is found and proves to belong. The caller closes it. */
struct plim_elf *plim_debug_file_by_id(const struct plim_symbol_search *search,
                                       struct plim_build_id id);
/* By the name in its .gnu_debuglink. `path` is where the process had it. */
struct plim_elf *plim_debug_file_by_link(const struct plim_symbol_search *search,
                                         const struct plim_elf *binary, const char *path);

#endif
