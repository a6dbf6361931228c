/* Which structure keeps what a line has made. */
#ifndef PLIM_JUDGE_HOLDERS_H
#define PLIM_JUDGE_HOLDERS_H

#include "harness/judge/hearing.h"
#include "harness/judge/suspects.h"

/* The holder's description, which the recording owns; NULL if there is none or it is in doubt. */
const char *plim_holders_match(const struct plim_hearing *hearing, const struct plim_series *series,
                               const struct plim_suspect *suspect);

#endif
