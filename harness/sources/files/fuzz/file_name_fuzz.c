/* The input is two paths, one to a line. */
#include "harness/sources/files/file_name.h"
#include "harness/testing/fuzz.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void read_name(const char *path, enum plim_dump_format format)
{
    const struct plim_file_name name = plim_file_name_read(path, format);
    assert(name.number_at <= strlen(name.family) && strlen(name.family) <= strlen(path));
    assert(strncmp(name.family, path, name.number_at) == 0);
    free(name.family);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *first = plim_memdup(data, size);
    char *second = strchrnul(first, '\n');
    if (*second != '\0')
        *second++ = '\0';
    read_name(first, PLIM_DUMP_JEMALLOC);
    read_name(first, PLIM_DUMP_TCMALLOC);
    const int forward = plim_paths_compare(first, second);
    const int backward = plim_paths_compare(second, first);
    assert((forward < 0) == (backward > 0) && (forward == 0) == (backward == 0));
    assert(plim_paths_alike(first, second) == plim_paths_alike(second, first));
    free(first);
    return 0;
}
