/* "Did you mean ...?": the known word that is closest to a mistyped one. */
#ifndef PLIM_UTIL_NEAREST_H
#define PLIM_UTIL_NEAREST_H

#include <stddef.h>

/* Set `word`, offer each known word, and read `best`. The strings are borrowed. */
struct plim_nearest {
    const char *word;
    const char *best; /* NULL while nothing is close enough */
    size_t distance;
};

void plim_nearest_offer(struct plim_nearest *nearest, const char *candidate);

#endif
