/*
 * While threads run, their caches blur jemalloc's count of blocks, which therefore only warns. The
 * blocks that have stacks are counted exactly. They can confirm it, and show whose blocks pile up
 * where one line's bytes are too noisy for that.
 */
#include "harness/judge/steps.h"

#include <math.h>
#include <stdlib.h>

/* The caches hold back a part of what the stacks show, and the classes not followed add a part. */
static const double agreeing_factor = 1.5;

static struct plim_trend trend_of_blocks(const struct plim_profile *profile)
{
    struct plim_points counts = {0};
    PLIM_VEC_EACH(const struct plim_snapshot, snapshot, &profile->snapshots) {
        double blocks = 0;
        PLIM_VEC_EACH(const struct plim_holding, holding, &snapshot->holdings)
            blocks += holding->blocks;
        if (snapshot->phase == PLIM_PHASE_LOAD)
            *PLIM_VEC_PUSH(&counts) = (struct plim_point){snapshot->ops, snapshot->seconds, blocks};
    }
    const struct plim_trend trend =
        plim_trend_of(&counts, (struct plim_caution){.unit = PLIM_UNIT_COUNT});
    free(counts.items);
    return trend;
}

static bool is_confirmed(const struct plim_finding *blocks, const struct plim_profile *profile)
{
    const struct plim_trend exact = trend_of_blocks(profile);
    return exact.course == PLIM_COURSE_GROWING && exact.axis == blocks->trend.axis &&
           exact.rate < agreeing_factor * blocks->trend.rate &&
           exact.rate > blocks->trend.rate / agreeing_factor;
}

/* Adds the stack that has gained most of the blocks, if there is one. */
static void blame(struct plim_context *context, struct plim_finding *blocks,
                  const struct plim_profile *profile)
{
    const struct plim_snapshot *first = plim_profile_first(profile, PLIM_PHASE_LOAD);
    const struct plim_snapshot *last = plim_profile_last(profile, PLIM_PHASE_LOAD);
    if (first == last)
        return;
    double *gains = plim_calloc(context->recording->stacks.stacks.count, sizeof *gains);
    double whole = 0;
    PLIM_VEC_EACH(const struct plim_holding, holding, &first->holdings)
        gains[holding->stack] = -holding->blocks;
    PLIM_VEC_EACH(const struct plim_holding, holding, &last->holdings)
        whole += fmax(gains[holding->stack] += holding->blocks, 0);
    PLIM_VEC_EACH(const struct plim_holding, holding, &last->holdings) {
        const double gain = gains[holding->stack];
        if (!(gain > whole / 2))
            continue;
        struct plim_site *site =
            plim_result_add_site(context->result, PLIM_HEAP_BLOCKS, holding->stack);
        site->share = blocks->judgement.explained = gain / whole;
        site->per_op = site->share * blocks->judgement.per_op;
        site->per_second = site->share * blocks->judgement.per_second;
        site->amount = holding->blocks;
    }
    free(gains);
}

void plim_blocks_weigh(struct plim_context *context)
{
    struct plim_finding *blocks = plim_context_find(context, PLIM_HEAP_BLOCKS);
    const struct plim_finding *heap = plim_context_find(context, PLIM_HEAP_BYTES);
    const struct plim_profile *profile =
        plim_recording_closest(context->recording, PLIM_HEAP_BYTES);
    if (blocks == NULL || blocks->trend.course != PLIM_COURSE_GROWING || heap == NULL ||
        heap->judgement.verdict != PLIM_STEADY || profile == NULL || profile->sample_period > 0 ||
        profile->uncertain || !(blocks->counts || is_confirmed(blocks, profile)))
        return;
    blocks->counts = true;
    blocks->judgement.verdict = PLIM_GROWING;
    blame(context, blocks, profile);
}
