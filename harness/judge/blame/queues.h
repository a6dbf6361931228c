/* What the gauges of Plimsoll's own queues mean, in the words of someone who writes a controller.
 */
#ifndef PLIM_JUDGE_BLAME_QUEUES_H
#define PLIM_JUDGE_BLAME_QUEUES_H

#include "harness/judge/findings/context.h"

#include <stdio.h>

/* Whether the series is a token bucket's debt, or the tokens spent before that. Neither is memory.
 */
bool plim_queues_is_debt(const struct plim_series *series);

/* Whether it shows a bucket that is in use, and has not been full in the later half of the run. */
bool plim_queues_stays_drawn(const struct plim_series *series);

/* Writes why a growing debt is a finding, as a sentence without its full stop. */
void plim_queues_say_debt(FILE *out, const struct plim_finding *debt);

/* Goes on from a sentence about a leak to the calls that are missing, and the lines that owe them.
 */
void plim_queues_say_missing_calls(FILE *out, const struct plim_context *context);

/* Adds a note for each growing debt but `said`, which the reason has. */
void plim_queues_note(const struct plim_context *context, const struct plim_finding *said);

#endif
