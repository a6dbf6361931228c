#include "harness/util/infile.h"

#include "harness/util/text.h"
#include "harness/util/units.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* Without a mark, UTF-16 shows by the zero half of its first two characters. */
static const char *wide_encoding(const unsigned char *bytes, size_t size)
{
    if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return "UTF-16LE";
    if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return "UTF-16BE";
    if (size >= 4 && bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0)
        return "UTF-16LE";
    if (size >= 4 && bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0)
        return "UTF-16BE";
    return NULL;
}

static bool is_utf8(const char *text)
{
    for (size_t length = 1; *text != '\0'; text += length) {
        length = (unsigned char)*text < 0x80 ? 1 : plim_utf8_length(text);
        if (length == 0)
            return false;
    }
    return true;
}

/* Replaces `*text` with its UTF-8 form, in which no byte becomes more than three. */
static bool convert(const char *encoding, char **text, size_t *size)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *converted = plim_calloc(*size + 1, 3);
    char *from = *text;
    char *to = converted;
    size_t room = *size * 3;
    const bool whole = iconv(converter, &from, size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    free(*text);
    *text = converted;
    *size = (size_t)(to - converted);
    return whole;
}

static void unify_line_ends(char *text)
{
    const char *from = text;
    while (plim_text_starts_with(from, UTF8_MARK))
        from += strlen(UTF8_MARK);
    for (; *from != '\0'; from++) {
        if (*from != '\r')
            *text++ = *from;
        else if (from[1] != '\n' && (from[1] != '\r' || from[2] != '\n'))
            *text++ = '\n';
    }
    *text = '\0';
}

/* Takes `bytes`, which end with an extra NUL. */
static int decode(char *bytes, size_t size, char **text, struct plim_error *err)
{
    const char *wide = wide_encoding((const unsigned char *)bytes, size);
    bool readable = wide == NULL || convert(wide, &bytes, &size);
    readable = readable && strlen(bytes) == size;
    readable = readable && (is_utf8(bytes) || convert("CP1252", &bytes, &size));
    if (!readable) {
        free(bytes);
        return plim_error_set(err, -EINVAL, "it is not text; save it as plain text in UTF-8");
    }
    unify_line_ends(bytes);
    *text = bytes;
    return 0;
}

int plim_infile_decode(const void *bytes, size_t size, char **text, struct plim_error *err)
{
    return decode(plim_memdup(bytes, size), size, text, err);
}

/* Stops once it has more than `limit` bytes. */
static char *read_stream(FILE *in, size_t limit, size_t *size)
{
    char *bytes = NULL;
    *size = 0;
    for (size_t capacity = 65536;; capacity = capacity < limit / 2 ? capacity * 2 : limit + 1) {
        bytes = plim_realloc(bytes, capacity + 1, 1);
        *size += fread(bytes + *size, 1, capacity - *size, in);
        bytes[*size] = '\0';
        if (*size < capacity || *size > limit)
            return bytes;
    }
}

int plim_infile_read(const char *path, size_t limit, char **text, struct plim_error *err)
{
    FILE *in = fopen(path, "rbe");
    if (in == NULL)
        return plim_error_errno(err, "cannot open '%s'", path);
    struct stat status;
    size_t size = fstat(fileno(in), &status) == 0 ? (size_t)status.st_size : 0;
    char *bytes = size <= limit ? read_stream(in, limit, &size) : NULL;
    int rc = ferror(in) ? plim_error_errno(err, "cannot read '%s'", path) : 0;
    fclose(in);
    if (rc == 0 && size > limit)
        rc = plim_error_set(err, -EFBIG, "%s: it is over the limit of %s", path,
                            plim_show_bytes((double)limit).text);
    if (rc < 0) {
        free(bytes);
        return rc;
    }
    rc = decode(bytes, size, text, err);
    return rc < 0 ? plim_error_wrap(err, rc, "%s", path) : 0;
}
