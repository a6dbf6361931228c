/* What the drain did tells a leak from a backlog, and what a burst left behind shows retention. */
#include "harness/judge/blame/queues.h"
#include "harness/judge/steps.h"

#include <math.h>
#include <stdlib.h>

/* The blocks of a backlog all go, but for the error of the trend that measures them. */
static const double drained_share = 0.9;
/* Any vector keeps room for some hundreds of entries, and is right to. */
static const double smallest_burst = 500;
static const double smallest_retention_bytes = 64 * 1024;
/* A queue's depth strays to a few times its usual one without any burst. */
static const double burst_over_usual = 3;
/* A count within this share of the burst from its usual level has not begun it, or is over it. */
static const double calm_share = 1.0 / 20;
/* Tables are few blocks. If this share of a burst's count stays as blocks, they are entries. */
static const double many_blocks = 0.25;
/* A free list keeps all that the burst brought, within what else comes and goes meanwhile. */
static const double free_list_error = 0.1;
/* A table of pointers is at least this share of entries of up to 256 bytes. */
static const double least_table_share = 1.0 / 32;

static double last_value(const struct plim_series *series)
{
    return series->points.items[series->points.count - 1].value;
}

static double resting_level(const struct plim_series *series)
{
    return isnan(series->before) ? series->points.items[0].value : series->before;
}

static enum plim_kind kind_of(const struct plim_finding *finding)
{
    const struct plim_series *series = finding->series;
    if (plim_queues_is_debt(series))
        return PLIM_KIND_BACKLOG; /* time alone pays it, whether or not a drain waits so long */
    if (isnan(series->at_rest))
        return PLIM_KIND_UNKNOWN;
    const double grown = plim_trend_growth(&finding->trend);
    const double released = last_value(series) - series->at_rest;
    const double kept = series->at_rest - resting_level(series);
    if (!finding->hidden && (released < grown / 2) != (kept < grown / 2))
        return released < grown / 2 ? PLIM_KIND_LEAK : PLIM_KIND_BACKLOG;
    /* A working set that drains and a cache that stays, each as large as the growth, hide it. */
    if (!isnan(finding->released))
        return finding->released < 0.5 ? PLIM_KIND_LEAK : PLIM_KIND_BACKLOG;
    if (finding->hidden)
        return PLIM_KIND_UNKNOWN;
    return fabs(released - grown) < fabs(kept - grown) ? PLIM_KIND_BACKLOG : PLIM_KIND_LEAK;
}

void plim_kinds_tell(struct plim_context *context)
{
    PLIM_VEC_EACH(struct plim_finding, finding, &context->findings) {
        if (finding->judgement.verdict == PLIM_GROWING && finding->burst == NULL)
            finding->judgement.kind = kind_of(finding);
    }
    struct plim_finding *bytes = plim_context_find(context, PLIM_HEAP_BYTES);
    const struct plim_finding *blocks = plim_context_find(context, PLIM_HEAP_BLOCKS);
    if (bytes == NULL || blocks == NULL)
        return;
    if (bytes->hidden && bytes->judgement.kind == PLIM_KIND_UNKNOWN)
        bytes->judgement.kind = blocks->judgement.kind;
    /* If the blocks went and the bytes stayed, what stayed is the capacity of an emptied table. */
    if (bytes->judgement.kind != PLIM_KIND_LEAK || blocks->judgement.kind != PLIM_KIND_BACKLOG)
        return;
    const double released = last_value(blocks->series) - blocks->series->at_rest;
    if (released > drained_share * plim_trend_growth(&blocks->trend))
        bytes->judgement.kind = PLIM_KIND_BACKLOG;
}

/* A count that rose far above its usual level, and has come back. */
struct burst {
    double size;
    const struct plim_point *before; /* the last calm point before it, or NULL */
    const struct plim_point *peak;
    const struct plim_point *after; /* the first calm point after its peak, or NULL */
};

static double usual_value(const struct plim_points *points)
{
    double *values = plim_calloc(points->count, sizeof *values);
    for (size_t i = 0; i < points->count; i++)
        values[i] = points->items[i].value;
    const double median = plim_median(values, points->count);
    free(values);
    return median;
}

static bool find_burst(const struct plim_series *series, struct burst *burst)
{
    const struct plim_points *points = &series->points;
    if (series->unit != PLIM_UNIT_COUNT || points->count == 0 || plim_queues_is_debt(series))
        return false;
    const double usual = usual_value(points);
    const double peak = plim_points_max(points);
    *burst = (struct burst){.size = peak - usual};
    const double calm = usual + calm_share * burst->size;
    if (burst->size < smallest_burst ||
        burst->size < burst_over_usual * (usual - resting_level(series)) ||
        !(series->at_rest <= calm))
        return false;
    const struct plim_point *point = points->items;
    for (; !(point->value > calm); point++)
        burst->before = point;
    while (point->value != peak)
        point++;
    burst->peak = point;
    for (; point < points->items + points->count && burst->after == NULL; point++)
        burst->after = point->value <= calm ? point : NULL;
    return true;
}

/* The value of another series at the moment of `when`, or `otherwise` if there is no moment. */
static double value_at(const struct plim_series *series, const struct plim_point *when,
                       double otherwise)
{
    PLIM_VEC_EACH(const struct plim_point, point, &series->points) {
        if (when != NULL &&
            (isnan(when->ops) ? point->seconds >= when->seconds : point->ops >= when->ops))
            return point->value;
    }
    return otherwise;
}

/* What came with the burst, was still there when it had passed, and stayed through the drain. */
static double left_behind(const struct plim_series *series, const struct burst *burst)
{
    return fmin(value_at(series, burst->after, series->at_rest), series->at_rest) -
           value_at(series, burst->before, resting_level(series));
}

/*
 * The entries of a burst are freed, and only the room for them stays. So it is enough that what
 * stays is a pointer's worth for each of them, and outweighs all that the heap held before.
 */
static bool retains(const struct plim_series *heap, const struct plim_finding *blocks,
                    const struct burst *burst)
{
    const double before = value_at(heap, burst->before, resting_level(heap));
    const double brought = value_at(heap, burst->peak, NAN) - before;
    const double kept = left_behind(heap, burst);
    if (kept < fmax(smallest_retention_bytes, sizeof(uint32_t) * burst->size))
        return false;
    /* Many blocks that stay are a cache that filled meanwhile, or else a free list of them all. */
    if (blocks != NULL && left_behind(blocks->series, burst) > many_blocks * burst->size)
        return burst->before != NULL &&
               fabs(heap->at_rest - before - brought) < free_list_error * brought;
    return kept >= brought / 2 || (kept >= before && kept >= least_table_share * brought);
}

void plim_retention_find(struct plim_context *context)
{
    struct plim_finding *heap = plim_context_find(context, PLIM_HEAP_BYTES);
    if (heap == NULL || heap->judgement.verdict != PLIM_STEADY || isnan(heap->series->at_rest))
        return;
    const struct plim_finding *blocks = plim_context_find(context, PLIM_HEAP_BLOCKS);
    PLIM_VEC_EACH(const struct plim_finding, count, &context->findings) {
        struct burst burst;
        if (!find_burst(count->series, &burst) || !retains(heap->series, blocks, &burst))
            continue;
        if (heap->burst != NULL && (heap->burst->holder != NULL || count->series->holder == NULL))
            continue; /* a gauge that names its structure tells the most */
        heap->burst = count->series;
        heap->burst_size = burst.size;
        heap->retained = left_behind(heap->series, &burst);
        heap->judgement.verdict = PLIM_GROWING;
        heap->judgement.kind = PLIM_KIND_RETENTION;
        heap->judgement.trend_from = burst.before != NULL ? burst.before->ops : NAN;
        heap->judgement.trend_level = NAN;
    }
}
