/* The side of the loop that sources do not see. */
#ifndef PLIM_MEASURE_LOOP_H
#define PLIM_MEASURE_LOOP_H

#include "harness/measure/source.h"

/* A pass of the plan's length, that is about to start. Call fini() once it has run. */
struct plim_loop plim_loop_of(struct plim_source *source, const struct plim_plan *plan);
/* Starts the source, loads it for as long as that tells something, drains it and stops it. */
void plim_loop_run(struct plim_loop *loop);
void plim_loop_fini(struct plim_loop *loop);

/* Ends the load before the target's memory, descriptors, threads or mappings do harm. */
void plim_guards_apply(struct plim_loop *loop, struct plim_target *target);

/* Puts all that the target has in the journal, if it is kept there. */
void plim_target_commit(struct plim_target *target, const struct plim_loop *loop);
/* Gives a recording the run's ending, unless it has one of its own. */
void plim_loop_pass_on_ending(const struct plim_loop *loop, struct plim_recording *recording);
/* Judges what was finished, and moves what is to be reported to the end of `report`. */
void plim_loop_collect(struct plim_loop *loop, struct plim_report *report);

#endif
