#include "harness/sources/files/profiles/contents.h"

#include "harness/sources/files/profiles/dump.h"
#include "harness/util/units.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    FIRST_CAPACITY = 64 << 10,
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* zlib's way to ask for the gzip wrapper */
};

static int too_large(const char *how, struct plim_error *err)
{
    return plim_error_set(err, -EFBIG, "%s is larger than the limit of %s", how,
                          plim_show_bytes(PLIM_DUMP_SIZE_LIMIT).text);
}

/* How much more fits, after growing if need be; 0 once it holds more than the limit. */
static size_t make_room(struct plim_contents *contents)
{
    if (contents->size == contents->capacity && contents->size <= PLIM_DUMP_SIZE_LIMIT) {
        const size_t doubled = contents->capacity > 0 ? 2 * contents->capacity : FIRST_CAPACITY;
        contents->capacity = doubled < PLIM_DUMP_SIZE_LIMIT ? doubled : PLIM_DUMP_SIZE_LIMIT + 1;
        contents->bytes = plim_realloc(contents->bytes, contents->capacity, 1);
    }
    return contents->capacity - contents->size;
}

int plim_contents_read(FILE *in, struct plim_contents *contents, struct plim_error *err)
{
    struct stat status;
    if (fstat(fileno(in), &status) == 0 && status.st_size > PLIM_DUMP_SIZE_LIMIT)
        return too_large("it", err);
    contents->size = 0;
    for (size_t room = 0; (room = make_room(contents)) > 0;) {
        const size_t got = fread(contents->bytes + contents->size, 1, room, in);
        contents->size += got;
        if (got < room)
            return ferror(in) ? plim_error_errno(err, "cannot read it") : 0;
    }
    return too_large("it", err);
}

int plim_contents_load(const char *path, struct plim_contents *contents, struct plim_error *err)
{
    FILE *in = fopen(path, "rbe");
    if (in == NULL)
        return plim_error_errno(err, "cannot open it");
    const int rc = plim_contents_read(in, contents, err);
    fclose(in);
    return rc;
}

static ssize_t read_inflated(void *file, char *bytes, size_t size)
{
    const size_t got = gzfread(bytes, 1, size, file);
    int status = Z_OK;
    gzerror(file, &status);
    if (status != Z_OK && status != Z_ERRNO)
        errno = EBADMSG;
    return got == 0 && status != Z_OK ? -1 : (ssize_t)got;
}

static int close_inflated(void *file)
{
    return gzclose(file) == Z_OK ? 0 : EOF;
}

FILE *plim_contents_open(const char *path)
{
    static const cookie_io_functions_t functions = {.read = read_inflated, .close = close_inflated};
    gzFile file = gzopen(path, "rbe");
    return file != NULL ? plim_allocated(fopencookie(file, "r", functions)) : NULL;
}

bool plim_is_gzip(const void *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

static int inflate_members(z_stream *stream, struct plim_contents *contents, struct plim_error *err)
{
    for (size_t room = 0; (room = make_room(contents)) > 0;) {
        stream->next_out = (Bytef *)contents->bytes + contents->size;
        stream->avail_out = (uInt)room;
        const int rc = inflate(stream, Z_NO_FLUSH);
        contents->size += room - stream->avail_out;
        if (rc == Z_STREAM_END && !plim_is_gzip(stream->next_in, stream->avail_in) &&
            contents->size <= PLIM_DUMP_SIZE_LIMIT)
            return 0;
        if (rc == Z_STREAM_END)
            inflateReset(stream);
        else if (rc != Z_OK)
            return plim_error_set(err, -EINVAL, "its gzip data is %s",
                                  rc == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    return too_large("decompressed, it", err);
}

int plim_contents_inflate(const void *bytes, size_t size, struct plim_contents *contents,
                          struct plim_error *err)
{
    if (size > PLIM_DUMP_SIZE_LIMIT)
        return too_large("it", err);
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
        return plim_error_set(err, -ENOMEM, "zlib cannot start");
    contents->size = 0;
    const int rc = inflate_members(&stream, contents, err);
    inflateEnd(&stream);
    return rc;
}
