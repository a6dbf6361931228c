#include "harness/judge/blame/tables.h"

#include <math.h>
#include <stdlib.h>

/* A line that gains less for each new block makes entries, and its own series would show a leak. */
static const double least_bytes_per_block = 4096;
/* A map has a few tables. A line with less of the unexplained growth is only warming up. */
static const double least_share = 1.0 / 8;
/* What a table gains in a stretch is up to this many times too little, by where it doubles. */
static const double most_scale = 2;

static bool is_among(const struct plim_suspects *suspects, const struct plim_stacks *stacks,
                     uint32_t stack)
{
    PLIM_VEC_EACH(const struct plim_suspect, suspect, suspects) {
        if (plim_stacks_blamed(stacks, suspect->stack) == plim_stacks_blamed(stacks, stack))
            return true;
    }
    return false;
}

void plim_tables_suspect(struct plim_suspects *suspects, const struct plim_profile *profile,
                         const struct plim_stacks *stacks, const struct plim_trend *trend)
{
    const double unexplained = trend->rate - suspects->rate;
    const struct plim_snapshot *start =
        plim_snapshot_up_to(profile, trend->axis, trend->from, PLIM_PHASE_LOAD);
    struct plim_suspects gainers = plim_suspects_by_difference(
        profile, stacks, start, plim_profile_last(profile, PLIM_PHASE_LOAD));
    size_t count = 0;
    double gained = 0;
    PLIM_VEC_EACH(const struct plim_suspect, line, &gainers) {
        if (line->rate > least_share * unexplained &&
            line->rate > least_bytes_per_block * line->block_rate &&
            !is_among(suspects, stacks, line->stack)) {
            gained += line->rate;
            gainers.items[count++] = *line;
        }
    }
    const double scale = fmin(unexplained / gained, most_scale);
    for (size_t i = 0; i < count; i++) {
        struct plim_suspect table = gainers.items[i];
        table.per_op *= scale;
        table.per_second *= scale;
        table.weight = table.rate *= scale;
        suspects->rate += table.rate;
        *PLIM_VEC_PUSH(suspects) = table;
    }
    plim_suspects_rank(suspects);
    free(gainers.items);
}
