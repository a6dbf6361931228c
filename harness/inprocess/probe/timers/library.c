#include "harness/inprocess/probe/timers/library.h"

#include "harness/inprocess/probe/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>

struct nth_module {
    size_t to_skip;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct nth_module *wanted = data;
    if (wanted->to_skip-- > 0)
        return 0;
    *(char *)mempcpy(wanted->path, module->dlpi_name, strnlen(module->dlpi_name, PATH_MAX - 1)) = 0;
    return 1;
}

/* The modules are taken one by one, as dlopen() inside dl_iterate_phdr() can deadlock. */
static void *find_in_local_scopes(const char *name)
{
    const struct plim_range probe = plim_modules_library_at((uintptr_t)plim_library_find);
    struct nth_module module;
    for (size_t i = 1; module.to_skip = i, dl_iterate_phdr(copy_path, &module) != 0; i++) {
        void *handle = dlopen(module.path, RTLD_LAZY | RTLD_NOLOAD);
        void *address = handle != NULL ? dlsym(handle, name) : NULL;
        if (handle != NULL)
            PLIM_NEXT(dlclose)(handle);
        if (address != NULL && !plim_range_holds(probe, (uintptr_t)address))
            return address;
    }
    return NULL;
}

plim_function plim_library_find(_Atomic plim_function *cache, const char *name)
{
    plim_function function = atomic_load_explicit(cache, memory_order_acquire);
    if (function != NULL)
        return function;
    const int saved = errno;
    void *address = dlsym(RTLD_NEXT, name);
    if (address == NULL)
        address = find_in_local_scopes(name);
    Dl_info library;
    if (address != NULL && dladdr(address, &library) != 0)
        dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD); /* never closed */
    dlerror();
    function = __extension__(plim_function) address;
    atomic_store_explicit(cache, function, memory_order_release);
    errno = saved;
    return function;
}
