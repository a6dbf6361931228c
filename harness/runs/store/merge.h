/* Joins the shards of one piece of work, from the stores that they were kept in. */
#ifndef PLIM_RUNS_STORE_MERGE_H
#define PLIM_RUNS_STORE_MERGE_H

#include "harness/runs/store/store.h"

/*
 * Takes from each store its newest sharded run, and those of the same split and commit beside it.
 * Of a shard that ran twice, the later run counts. The stores are only read.
 *
 * Fills an initialized, empty report and origin, which the caller releases after a failure too.
 * The same shards give the same identity, so saving the outcome again adds nothing.
 *
 * A store that cannot be read, and a shard that is missing or unfinished, each add a phrase to
 * `gaps` and a failed recording to the report. Those, and an unfinished shard's results, have no
 * reason, as they have yet to be judged.
 */
int plim_merge(const struct plim_strings *paths, struct plim_report *report,
               struct plim_origin *origin, struct plim_strings *gaps, struct plim_error *err);

#endif
