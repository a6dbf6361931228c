/*
 * A pool that is one large block never moves the heap, but its pages become resident as it is used
 * up. Fragmentation raises the resident size too, but not while that is below the heap.
 */
#include "harness/judge/steps.h"

/* jemalloc's own pages and a program's code come to about this much as they are first used. */
static const double least_pool_bytes = 512 << 10;

bool plim_pool_is_filling(const struct plim_recording *recording, const struct plim_series *series)
{
    const struct plim_series *heap = plim_recording_find(recording, PLIM_HEAP_BYTES);
    if (heap == NULL || heap->points.count == 0 || series->role != PLIM_ROLE_ADVISORY ||
        series != plim_recording_find(recording, PLIM_RSS_BYTES))
        return false;
    const struct plim_trend trend = plim_trend_of_series(recording, series);
    return trend.course == PLIM_COURSE_GROWING && plim_trend_growth(&trend) >= least_pool_bytes &&
           plim_points_max(&series->points) < heap->points.items[heap->points.count - 1].value;
}

void plim_pools_find(struct plim_context *context)
{
    struct plim_finding *resident = plim_context_find(context, PLIM_RSS_BYTES);
    const struct plim_finding *heap = plim_context_find(context, PLIM_HEAP_BYTES);
    if (resident == NULL || !plim_pool_is_filling(context->recording, resident->series) ||
        heap->trend.course >= PLIM_COURSE_UNCLEAR)
        return;
    resident->counts = true;
    resident->judgement.verdict = PLIM_INCONCLUSIVE;
}
