#include "harness/judge/blame/migration.h"

static double held_by_line(const struct plim_stacks *stacks, const struct plim_snapshot *snapshot,
                           uint32_t stack)
{
    double amount = 0;
    PLIM_VEC_EACH(const struct plim_holding, holding, &snapshot->holdings) {
        if (plim_stacks_blamed(stacks, holding->stack) == plim_stacks_blamed(stacks, stack))
            amount += holding->amount;
    }
    return amount;
}

/* A sampled block stays in the profile until it is freed, so any fall is a real one. */
enum plim_loser plim_migration_loser(const struct plim_recording *recording, uint32_t stack)
{
    const struct plim_profile *sampled = plim_recording_whole(recording, PLIM_HEAP_BYTES);
    const struct plim_snapshot *first =
        sampled != NULL ? plim_profile_first(sampled, PLIM_PHASE_LOAD) : NULL;
    if (first == NULL)
        return PLIM_LOSER_UNKNOWN;
    const struct plim_snapshot *last = plim_profile_last(sampled, PLIM_PHASE_LOAD);
    const double before = held_by_line(&recording->stacks, first, stack);
    const double after = held_by_line(&recording->stacks, last, stack);
    if (after < before)
        return PLIM_LOSER_SAME_LINE;
    const double others_lost =
        plim_snapshot_total(first) - before - (plim_snapshot_total(last) - after);
    return others_lost > sampled->sample_period / 2 ? PLIM_LOSER_OTHER_LINES : PLIM_LOSER_UNKNOWN;
}
