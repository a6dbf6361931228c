/* Text files as editors and spreadsheets save them, read whole and turned into UTF-8. */
#ifndef PLIM_UTIL_INFILE_H
#define PLIM_UTIL_INFILE_H

#include "harness/util/error.h"

/*
 * Gives NUL-terminated UTF-8 without a byte-order mark, in which every line ends with "\n". The
 * bytes may be UTF-8, UTF-16 or, failing those, Windows-1252. Binary data is -EINVAL. The caller
 * frees `*text`, which is written only on success.
 */
int plim_infile_decode(const void *bytes, size_t size, char **text, struct plim_error *err);

/* The same for a file or a pipe, with -EFBIG past `limit` bytes. The message names the path. */
int plim_infile_read(const char *path, size_t limit, char **text, struct plim_error *err);

#endif
