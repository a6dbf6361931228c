#include "harness/inprocess/assertion/place.h"

#include "harness/util/child.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[PATH_MAX];

void plim_place_find(void)
{
    Dl_info library;
    if (dladdr(folder, &library) != 0 && realpath(library.dli_fname, folder) != NULL)
        *strrchr(folder, '/') = '\0';
}

char *plim_place_of(const char *name)
{
    return plim_format("%s/plimsoll/%s", folder, name);
}

/*
 * The library's version of the function in util/child.c, for preload.c. A path that cannot
 * go into LD_PRELOAD is given as that of a descriptor, which here must outlast exec().
 */
char *plim_private_path(const char *name)
{
    char *path = plim_place_of(name);
    const int fd = strpbrk(path, " :") != NULL ? open(path, O_PATH) : -1;
    if (fd < 0)
        return path;
    free(path);
    return plim_format("/proc/%d/fd/%d", (int)getpid(), fd);
}
