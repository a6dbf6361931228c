#include "harness/measure/so_far.h"

#include "harness/judge/judge.h"
#include "harness/util/units.h"

void plim_judge_so_far(struct plim_result *result, const struct plim_config *config)
{
    plim_judge(result, config);
    const struct plim_recording *recording = &result->recording;
    const bool early = recording->seeded && recording->ops < recording->nominal_ops;
    if (result->verdict != PLIM_GROWING || !early || recording->ending == PLIM_ENDING_MEMORY_CAP)
        return;
    result->kind = PLIM_KIND_UNKNOWN;
    plim_result_conclude(result, PLIM_INCONCLUSIVE,
                         "It is rising, but may still be warming up: it has done %s of the %s "
                         "operations that it takes to tell.",
                         plim_show_number(recording->ops).text,
                         plim_show_number(recording->nominal_ops).text);
}
