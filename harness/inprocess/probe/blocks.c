#include "harness/inprocess/probe/blocks.h"

#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/blocks_protocol.h"
#include "harness/inprocess/probe/extents.h"
#include "harness/inprocess/probe/ledger.h"
#include "harness/inprocess/probe/modules.h"
#include "harness/inprocess/probe/own.h"
#include "harness/inprocess/probe/sites.h"

#include <link.h>
#include <unistd.h>

static int send_storage(struct dl_phdr_info *module, size_t size, void *wire)
{
    (void)size;
    const struct plim_module_record described = plim_modules_describe(module);
    const struct plim_range range = {described.start, described.end};
    struct plim_storage_record record = {
        .start = range.start,
        .end = range.end,
        .tls_module = module->dlpi_tls_modid,
        .is_own = plim_range_holds(range, (uintptr_t)plim_blocks_send) ||
                  plim_range_holds(range, plim_allocator_code().start),
    };
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            record.tls_size = module->dlpi_phdr[i].p_memsz;
    }
    plim_wire_put(wire, PLIM_RECORD_STORAGE, &record, sizeof record, NULL, 0);
    return 0;
}

void plim_blocks_send_fates(struct plim_wire *wire, bool only_live)
{
    const struct plim_answerer_record answerer = {(uint32_t)gettid(), plim_own_threads > 0};
    plim_wire_put(wire, PLIM_RECORD_ANSWERER, &answerer, sizeof answerer, NULL, 0);
    plim_modules_send(wire);
    dl_iterate_phdr(send_storage, wire);
    plim_sites_send_fates(wire, only_live);
}

void plim_blocks_send(struct plim_wire *wire)
{
    plim_extents_send(wire);
    plim_ledger_send_blocks(wire);
}
