/* Matching the names of functions, files and modules against lists of patterns. */
#ifndef PLIM_MODEL_NAMES_H
#define PLIM_MODEL_NAMES_H

#include <stdbool.h>

enum {
    PLIM_NAME_SIZE = 256
};

/*
 * The qualified name alone: "void std::vector<int>::push_back(int&&)" is "std::vector::push_back",
 * and Rust's "<alloc::vec::Vec<T> as Clone>::clone" is "alloc::vec::Vec".
 */
void plim_name_bare(const char *function, char name[PLIM_NAME_SIZE]);

/* `patterns` are for fnmatch(), and end at NULL. A NULL `text` matches none. */
bool plim_name_listed(const char *const *patterns, const char *text);

#endif
