/* Functions and source files under the names that their authors gave them. */
#ifndef PLIM_SYMBOLS_NAMES_H
#define PLIM_SYMBOLS_NAMES_H

/*
 * `symbol` demangled, without parameters, a Rust hash, a symbol version or a suffix that marks the
 * compiler's own copy of a function. So it stays the same from build to build. The caller frees it.
 */
char *plim_function_name(const char *symbol);

/* `file` as seen from `folder`, which may be NULL, without "." and "..". The caller frees it. */
char *plim_source_path(const char *folder, const char *file);

#endif
