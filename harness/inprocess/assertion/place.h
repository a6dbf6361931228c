/* Where the installation is, told from where this library was loaded. */
#ifndef PLIM_INPROCESS_ASSERTION_PLACE_H
#define PLIM_INPROCESS_ASSERTION_PLACE_H

/* Call it before the program can change its folder, since the library's path may be relative. */
void plim_place_find(void);

/* The path of a private file, such as "monitor". The caller frees it. */
char *plim_place_of(const char *name);

#endif
