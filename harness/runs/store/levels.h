/* Each finished run's figures, kept apart from the run so that history never has to unpack one. */
#ifndef PLIM_RUNS_STORE_LEVELS_H
#define PLIM_RUNS_STORE_LEVELS_H

#include "harness/runs/baseline/summary.h"
#include "harness/runs/store/database.h"

/* Call these inside a transaction. */

void plim_levels_write(struct plim_database *db, int64_t run,
                       const struct plim_recording *recording);
/* The track that a summary's figure belongs to, or 0 if there is none yet. */
int64_t plim_levels_track(struct plim_database *db, const struct plim_summary *summary,
                          const struct plim_figure *figure);

#endif
