/* Names gauges for the probe, and marks the plain library as one that tells it nothing. */
#include "queues/src/instrument.h"

#include <elf.h>
#include <stdio.h>

#if !PLIM_INSTRUMENTED
/* The assembler makes a note of any section whose name begins with ".note". */
__attribute__((used, section(".note.plimsoll"), aligned(4))) static const struct {
    Elf32_Nhdr header; /* the same in both ELF classes */
    char owner[(sizeof PLIM_PLAIN_NOTE_OWNER + 3) / 4 * 4];
} plain_note = {
    .header = {.n_namesz = sizeof PLIM_PLAIN_NOTE_OWNER, .n_type = PLIM_PLAIN_NOTE_TYPE},
    .owner = PLIM_PLAIN_NOTE_OWNER,
};
#endif

void plim_gauge_init(struct plim_gauge *gauge, const char *owner, const char *structure,
                     const char *holder)
{
    const struct plim_hooks *probe = plim_probe();
    *gauge = (struct plim_gauge){0};
    if (probe == NULL)
        return;

    char name[2 * PLIM_NAME_MAX + 2];
    char phrase[2 * PLIM_NAME_MAX + 2];
    snprintf(name, sizeof name, "%s.%s", owner, structure);
    snprintf(phrase, sizeof phrase, "%s %s", holder, owner);
    gauge->counter = probe->gauge(name, phrase);
}
