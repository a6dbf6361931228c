/* Why the growth of a site stays. */
#ifndef PLIM_JUDGE_BLAME_STAYS_H
#define PLIM_JUDGE_BLAME_STAYS_H

#include "harness/judge/findings/context.h"

/* Says why the growth of each site of the heap stays, and folds sites into their owners. */
void plim_stays_explain(struct plim_context *context);

#endif
