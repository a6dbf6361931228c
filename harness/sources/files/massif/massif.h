/* The output of Valgrind's massif: one process's heap over time, some snapshots with stacks. */
#ifndef PLIM_SOURCES_FILES_MASSIF_MASSIF_H
#define PLIM_SOURCES_FILES_MASSIF_MASSIF_H

#include "harness/model/recording.h"
#include "harness/util/infile.h"

/*
 * The file name of the program, if `start` is the start of such output; otherwise NULL. The caller
 * frees it.
 */
char *plim_massif_program(const char *start);

/* Adds a series and its profile to an initialized recording. A message names the line. */
int plim_massif_read(struct plim_infile *file, struct plim_recording *recording,
                     struct plim_error *err);

#endif
