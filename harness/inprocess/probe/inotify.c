/* Notes who added each inotify watch. The kernel also ends watches itself, as the parent will see.
 */
#include "harness/inprocess/probe/descriptors.h"
#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/refusals.h"
#include "harness/inprocess/probe/sites.h"

#include <errno.h>
#include <sys/inotify.h>

PLIM_EXPORT int inotify_init(void)
{
    return plim_descriptors_opened(PLIM_NEXT(inotify_init)());
}

PLIM_EXPORT int inotify_add_watch(int fd, const char *path, uint32_t mask)
{
    const int watch = PLIM_NEXT(inotify_add_watch)(fd, path, mask);
    if (watch >= 0 && plim_sites_tracking(PLIM_RESOURCE_WATCHES))
        plim_ledger_add(PLIM_RESOURCE_WATCHES, PLIM_WATCH_KEY(fd, watch), 1);
    if (watch < 0 && errno == ENOSPC)
        plim_refusals_note(PLIM_REFUSED_WATCH);
    return watch;
}

PLIM_EXPORT int inotify_rm_watch(int fd, int watch)
{
    if (plim_sites_tracking(PLIM_RESOURCE_WATCHES))
        plim_ledger_remove(PLIM_RESOURCE_WATCHES, PLIM_WATCH_KEY(fd, watch));
    return PLIM_NEXT(inotify_rm_watch)(fd, watch);
}
