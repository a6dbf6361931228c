/* The loaded program and libraries, as the dynamic linker lists them. */
#ifndef PLIM_INPROCESS_PROBE_MODULES_H
#define PLIM_INPROCESS_PROBE_MODULES_H

#include "harness/inprocess/probe/pages.h"
#include "harness/inprocess/probe/wire.h"

/* The next four take no lock, and so may be called inside malloc or a signal handler. */

/* The addresses of the library that holds `address`; empty if that is the program, or nothing. */
struct plim_range plim_modules_library_at(uintptr_t address);

struct dl_phdr_info;
/* The module that holds `address`, which must stay loaded. False if there is none. */
bool plim_modules_find(uintptr_t address, struct dl_phdr_info *module);
struct plim_module_record plim_modules_describe(const struct dl_phdr_info *module);

/* Sends a MODULE record for each that holds a frame of the caller's own stack. */
void plim_modules_send_of(struct plim_wire *wire, const uintptr_t *frames, size_t depth);

/* Sends a MODULE record for each, unless none has come or gone since the last call. */
void plim_modules_send(struct plim_wire *wire);
/* For a new reader, which has seen none of them. */
void plim_modules_resend(void);

/* The path of a module that holds the queues without their instrumentation, or NULL. */
const char *plim_modules_plain_queues(void);

#endif
