#include "harness/inprocess/probe/departed.h"

#include "harness/inprocess/probe/modules.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

/* Past these limits a library is forgotten when it goes. */
enum {
    DEPARTED_LIMIT = 1024,
    AT_ONCE_LIMIT = 512, /* of the libraries loaded at one time */
    PATH_LIMIT = 512,
    ALIAS_SHIFT = 52,
};

struct library {
    struct plim_module_record record;
    char path[PATH_LIMIT];
};

struct libraries {
    struct library *items;
    size_t count;
};

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static struct library *departed; /* entries below the count never change */
static atomic_size_t departed_count;

static void renew_lock(void)
{
    adding = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void plim_departed_start(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
    departed = plim_pages_get(DEPARTED_LIMIT * sizeof *departed);
}

size_t plim_departed_count(void)
{
    return departed_count;
}

static uintptr_t alias_offset(size_t position)
{
    return (uintptr_t)((uint64_t)(position + 1) << ALIAS_SHIFT);
}

static struct plim_range range_of(const struct library *library)
{
    return (struct plim_range){library->record.start, library->record.end};
}

/* Whether `library` is what is loaded at `address`. It takes no lock. */
static bool is_at(const struct library *library, uintptr_t address)
{
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 &&
           found.dlfo_link_map->l_addr == library->record.bias &&
           strcmp(found.dlfo_link_map->l_name, library->path) == 0;
}

uintptr_t plim_departed_alias(uintptr_t address)
{
    for (size_t i = departed_count; i-- > 0;) {
        if (plim_range_holds(range_of(&departed[i]), address) && is_at(&departed[i], address))
            return address + alias_offset(i);
    }
    return address;
}

void plim_departed_send(struct plim_wire *wire)
{
    for (size_t i = 0; i < departed_count; i++) {
        /* jemalloc's samples from before the first departure still hold the real addresses. */
        for (int aliased = 0; aliased <= 1; aliased++) {
            const uintptr_t offset = aliased ? alias_offset(i) : 0;
            struct plim_module_record record = departed[i].record;
            record.start += offset;
            record.end += offset;
            record.bias += offset;
            plim_wire_put(wire, PLIM_RECORD_MODULE, &record, sizeof record, departed[i].path,
                          strlen(departed[i].path));
        }
    }
}

static int list_library(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size;
    struct libraries *loaded = data;
    const size_t length = strlen(module->dlpi_name);
    if (length > 0 && length < PATH_LIMIT) {
        struct library *library = &loaded->items[loaded->count++];
        library->record = plim_modules_describe(module);
        memcpy(library->path, module->dlpi_name, length);
    }
    return loaded->count == AT_ONCE_LIMIT;
}

static void add(const struct library *library)
{
    pthread_mutex_lock(&adding);
    size_t i = 0;
    while (i < departed_count && memcmp(&departed[i], library, sizeof *library) != 0)
        i++;
    if (i == departed_count && i < DEPARTED_LIMIT) {
        departed[i] = *library;
        departed_count++;
        plim_sites_shift(range_of(library), alias_offset(i));
    }
    pthread_mutex_unlock(&adding);
}

/* A library may take others with it, so all are listed first. */
PLIM_EXPORT int dlclose(void *handle)
{
    const size_t size = AT_ONCE_LIMIT * sizeof(struct library);
    struct libraries before = {departed != NULL ? plim_pages_get(size) : NULL, 0};
    if (before.items != NULL)
        dl_iterate_phdr(list_library, &before);
    const int rc = PLIM_NEXT(dlclose)(handle);
    const int saved = errno;
    for (size_t i = 0; i < before.count; i++) {
        if (!is_at(&before.items[i], before.items[i].record.start))
            add(&before.items[i]);
    }
    plim_pages_put(before.items, size);
    errno = saved;
    return rc;
}
