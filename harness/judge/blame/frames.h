/* Which frame of a stack to blame: the innermost that is the program's own doing. */
#ifndef PLIM_JUDGE_BLAME_FRAMES_H
#define PLIM_JUDGE_BLAME_FRAMES_H

#include "harness/model/stacks.h"

/* Sets `blamed` in every stack. `wrappers` are the user's patterns for more frames to pass over. */
void plim_blame_stacks(struct plim_stacks *stacks, const struct plim_strings *wrappers);

/* The function of the queue library that the blamed frame called to make its block, or NULL. */
const char *plim_blame_queue_call(const struct plim_stacks *stacks, uint32_t stack);

#endif
