#include "harness/inprocess/probe/modules.h"

#include "harness/inprocess/probe/departed.h"
#include "queues/src/hooks.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static struct plim_range range_of(const struct dl_phdr_info *module)
{
    struct plim_range range = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && start < range.start)
            range.start = start;
        if (segment->p_type == PT_LOAD && start + segment->p_memsz > range.end)
            range.end = start + segment->p_memsz;
    }
    return range;
}

/* The contents of a module's note, or NULL. */
static const uint8_t *find_note(const struct dl_phdr_info *module, const char *owner, uint32_t type,
                                size_t *size)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uintptr_t pad = segment->p_align == 8 ? 7 : 3;
        uintptr_t at = module->dlpi_addr + segment->p_vaddr;
        const uintptr_t end = at + segment->p_memsz;
        while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
            const uintptr_t contents = (at + sizeof *note + note->n_namesz + pad) & ~pad;
            at = (contents + note->n_descsz + pad) & ~pad;
            if (at <= end && note->n_type == type && note->n_namesz == strlen(owner) + 1 &&
                memcmp(note + 1, owner, note->n_namesz) == 0) {
                *size = note->n_descsz;
                return (const uint8_t *)contents;
            }
        }
    }
    return NULL;
}

struct plim_range plim_modules_library_at(uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || found.dlfo_link_map->l_name[0] == '\0')
        return (struct plim_range){address, address};
    return (struct plim_range){(uintptr_t)found.dlfo_map_start, (uintptr_t)found.dlfo_map_end};
}

bool plim_modules_find(uintptr_t address, struct dl_phdr_info *module)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *module = (struct dl_phdr_info){.dlpi_addr = found.dlfo_link_map->l_addr,
                                    .dlpi_name = found.dlfo_link_map->l_name};
    /* Of a program whose segments lie apart only one is found, which need not be the first. */
    if (module->dlpi_name[0] == '\0') {
        module->dlpi_phdr = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        module->dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
        return true;
    }
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    module->dlpi_phdr = (const ElfW(Phdr) *)((uintptr_t)header + header->e_phoff);
    module->dlpi_phnum = header->e_phnum;
    return true;
}

struct plim_module_record plim_modules_describe(const struct dl_phdr_info *module)
{
    const struct plim_range range = range_of(module);
    struct plim_module_record record = {
        .start = range.start, .end = range.end, .bias = module->dlpi_addr};
    size_t id_size = 0;
    const uint8_t *id = find_note(module, "GNU", NT_GNU_BUILD_ID, &id_size);
    if (id != NULL && id_size <= sizeof record.build_id) {
        memcpy(record.build_id, id, id_size);
        record.build_id_size = id_size;
    }
    return record;
}

static int send_module(struct dl_phdr_info *module, size_t size, void *wire)
{
    (void)size;
    const struct plim_module_record record = plim_modules_describe(module);
    char program[PATH_MAX] = "";
    /* After chroot() there may be no /proc here, but the reader has one. */
    if (module->dlpi_name[0] == '\0' &&
        readlink("/proc/thread-self/exe", program, sizeof program - 1) < 0)
        snprintf(program, sizeof program, "/proc/%d/exe", (int)getpid());
    const char *path = module->dlpi_name[0] != '\0' ? module->dlpi_name : program;
    plim_wire_put(wire, PLIM_RECORD_MODULE, &record, sizeof record, path, strlen(path));
    return 0;
}

void plim_modules_send_of(struct plim_wire *wire, const uintptr_t *frames, size_t depth)
{
    plim_departed_send(wire);
    struct plim_range sent = {0};
    for (size_t i = 0; i < depth; i++) {
        struct dl_phdr_info module;
        if (!plim_range_holds(sent, frames[i]) && plim_modules_find(frames[i], &module)) {
            send_module(&module, sizeof module, wire);
            sent = range_of(&module);
        }
    }
    plim_modules_resend(); /* a departed library may have displaced a loaded one in the reader */
}

static int count_changes(struct dl_phdr_info *module, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = module->dlpi_adds + module->dlpi_subs + plim_departed_count();
    return 1;
}

static uint64_t changes_sent;

void plim_modules_send(struct plim_wire *wire)
{
    const uint64_t before = changes_sent;
    dl_iterate_phdr(count_changes, &changes_sent);
    if (changes_sent == before)
        return;
    plim_departed_send(wire);
    dl_iterate_phdr(send_module, wire);
}

void plim_modules_resend(void)
{
    changes_sent = 0;
}

static int match_plain_queues(struct dl_phdr_info *module, size_t size, void *path)
{
    if (find_note(module, PLIM_PLAIN_NOTE_OWNER, PLIM_PLAIN_NOTE_TYPE, &size) == NULL)
        return 0;
    *(const char **)path = module->dlpi_name[0] != '\0' ? module->dlpi_name : "the program";
    return 1;
}

const char *plim_modules_plain_queues(void)
{
    const char *path = NULL;
    dl_iterate_phdr(match_plain_queues, &path);
    return path;
}
