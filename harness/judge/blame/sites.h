/* Totals decide whether a series grows, and its closest profile decides where. */
#ifndef PLIM_JUDGE_BLAME_SITES_H
#define PLIM_JUDGE_BLAME_SITES_H

#include "harness/judge/findings/context.h"

/* Adds the sites of each series that is not steady, and finds growth that only a line shows. */
void plim_sites_find(struct plim_context *context);

/* Whether the closest profile of this series accounts for what it does. */
bool plim_sites_settle(const struct plim_result *result, const struct plim_judgement *judgement);

#endif
