/* The copy of /proc/PID/maps that ends a text profile: START-END PERMS OFFSET DEVICE INODE PATH. */
#include "harness/sources/files/profiles/formats.h"

#include "harness/util/text.h"

#include <string.h>

static struct plim_scan without_deleted_mark(struct plim_scan path)
{
    static const char mark[] = " (deleted)";
    const size_t length = sizeof mark - 1;
    if (plim_scan_size(path) > length && memcmp(path.end - length, mark, length) == 0)
        path.end -= length;
    return path;
}

/* False for anything but the executable mapping of a file. */
static bool scan_mapping(struct plim_scan line, struct plim_dump *dump,
                         struct plim_mapping *mapping)
{
    if (!plim_scan_hex(&line, &mapping->start) || !plim_scan_literal(&line, "-") ||
        !plim_scan_hex(&line, &mapping->end) || mapping->end <= mapping->start)
        return false;
    const struct plim_scan permissions = plim_scan_until(&line, ' ');
    if (plim_scan_size(permissions) != 4 || permissions.at[2] != 'x' ||
        !plim_scan_hex(&line, &mapping->offset))
        return false;
    plim_scan_until(&line, ' ');
    uint64_t inode = 0;
    if (!plim_scan_decimal(&line, &inode) || plim_scan_done(&line))
        return false;
    mapping->path = plim_dump_keep(dump, without_deleted_mark(line));
    return true;
}

static bool may_be_program(const char *path)
{
    return path[0] != '[' && !plim_text_ends_with(path, ".so") && strstr(path, ".so.") == NULL;
}

static bool continues(const struct plim_mapping *before, const struct plim_mapping *after)
{
    return before->path == after->path && before->end == after->start &&
           before->offset + (before->end - before->start) == after->offset;
}

int plim_maps_parse(struct plim_text_lines *lines, struct plim_dump *dump, struct plim_error *err)
{
    const char *program = NULL;
    struct plim_scan line;
    int rc = 0;
    while ((rc = plim_lines_next(lines, &line, err)) > 0) {
        struct plim_mapping mapping = {0};
        if (!scan_mapping(line, dump, &mapping))
            continue;
        if (program == NULL && may_be_program(mapping.path))
            program = mapping.path;
        mapping.is_program = mapping.path == program;

        const size_t count = dump->mappings.count;
        if (count > 0 && continues(&dump->mappings.items[count - 1], &mapping))
            dump->mappings.items[count - 1].end = mapping.end;
        else if ((rc = plim_dump_add_mapping(dump, &mapping, err)) < 0)
            break;
    }
    return rc;
}
