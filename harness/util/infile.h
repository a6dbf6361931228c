/*
 * Text files as editors and spreadsheets save them, turned into UTF-8 without a byte-order mark, in
 * which every line ends with "\n". The bytes may be Unicode in any form, or else Windows-1252.
 * Binary data is -EINVAL, and more bytes than the limit are -EFBIG.
 */
#ifndef PLIM_UTIL_INFILE_H
#define PLIM_UTIL_INFILE_H

#include "harness/util/error.h"

#include <stdio.h>

/* The caller frees `*text`, which is written only on success. The message names the path. */
int plim_infile_read(const char *path, size_t limit, char **text, struct plim_error *err);
/* The same for bytes in memory. */
int plim_infile_decode(const void *bytes, size_t size, char **text, struct plim_error *err);

/* Reads a file of any length in little memory. */
struct plim_infile;

/* Takes `in`, which destroy closes. */
struct plim_infile *plim_infile_create(FILE *in, size_t limit);
/* Copies the bytes. */
struct plim_infile *plim_infile_from_memory(const void *bytes, size_t size);
void plim_infile_destroy(struct plim_infile *file);

/* The text that these two give is valid until the next call. */

/* Shows at least `size` bytes of what is unread, or all of it, and leaves them unread. */
int plim_infile_peek(struct plim_infile *file, size_t size, const char **text,
                     struct plim_error *err);
/* Takes a line without its ending; the caller may overwrite it. Returns 1, or 0 at the end. */
int plim_infile_next_line(struct plim_infile *file, char **line, struct plim_error *err);

#endif
