/* All the bytes of a file, up to PLIM_DUMP_SIZE_LIMIT; past that it is -EFBIG. */
#ifndef PLIM_SOURCES_FILES_PROFILES_CONTENTS_H
#define PLIM_SOURCES_FILES_PROFILES_CONTENTS_H

#include "harness/sources/files/profiles/scan.h"

#include <stdio.h>

/* All zeroes is empty. Each function replaces what it held, and reuses the memory. */
struct plim_contents {
    char *bytes; /* the caller frees it, after a failure too */
    size_t size;
    size_t capacity;
};

int plim_contents_read(FILE *in, struct plim_contents *contents, struct plim_error *err);
int plim_contents_load(const char *path, struct plim_contents *contents, struct plim_error *err);

/*
 * A stream of the file's bytes, decompressed if it is gzipped; or NULL, with errno. Reading fails
 * with EBADMSG where the gzip data is damaged or cut short.
 */
FILE *plim_contents_open(const char *path);

bool plim_is_gzip(const void *bytes, size_t size);
int plim_contents_inflate(const void *bytes, size_t size, struct plim_contents *contents,
                          struct plim_error *err);

static inline struct plim_scan plim_contents_text(const struct plim_contents *contents)
{
    return (struct plim_scan){contents->bytes, contents->bytes + contents->size};
}

#endif
