/* Tells code that came in a package from code that was built on this machine. */
#ifndef PLIM_SYMBOLS_INSTALLED_H
#define PLIM_SYMBOLS_INSTALLED_H

#include <stdbool.h>

/* Whether the program or library at `path` is where a package manager puts them. */
bool plim_binary_is_installed(const char *path);

/* Whether this source file, which may be NULL, is here and is not the system's. */
bool plim_source_is_at_hand(const char *file);

#endif
