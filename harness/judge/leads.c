#include "harness/judge/leads.h"

#include "harness/judge/trend/trend.h"
#include "harness/util/text.h"

#include <stdlib.h>
#include <string.h>

/* 0 for a series that is no size class. */
static double block_size(const struct plim_series *series)
{
    if (series->role != PLIM_ROLE_LEAD ||
        !plim_text_starts_with(series->name, PLIM_HEAP_CLASS_PREFIX))
        return 0;
    return strtod(series->name + strlen(PLIM_HEAP_CLASS_PREFIX), NULL);
}

/* A class that a growing array passes through changes twice, and a few arrays a few times. */
static bool is_quiet(const struct plim_points *points)
{
    size_t changes = 0;
    for (size_t i = 1; i < points->count; i++)
        changes += points->items[i].value != points->items[i - 1].value;
    return changes <= 4;
}

/* A class that came into use late has only the last points. */
static void add_bytes(struct plim_points *sum, const struct plim_series *series)
{
    const struct plim_points *points = &series->points;
    for (size_t back = 1; back <= points->count && back <= sum->count; back++)
        sum->items[sum->count - back].value +=
            block_size(series) * points->items[points->count - back].value;
}

/* An array grows in no one class, so it is looked for in the sum of those that seldom change. */
static double growth_of_arrays(const struct plim_recording *recording)
{
    const struct plim_series *heap = plim_recording_find(recording, PLIM_HEAP_BYTES);
    if (heap == NULL)
        return 0;
    struct plim_points sum = {0};
    PLIM_VEC_EACH(const struct plim_point, point, &heap->points)
        *PLIM_VEC_PUSH(&sum) = (struct plim_point){point->ops, point->seconds, 0};
    struct plim_caution caution = {0};
    PLIM_VEC_EACH(const struct plim_series, series, &recording->series) {
        caution.tests += block_size(series) > 0;
        if (block_size(series) > 0 && is_quiet(&series->points))
            add_bytes(&sum, series);
    }
    const struct plim_trend trend = plim_trend_of(&sum, caution);
    free(sum.items);
    return trend.course == PLIM_COURSE_GROWING ? trend.rate : 0;
}

double plim_leads_growth(const struct plim_recording *recording)
{
    double rate = growth_of_arrays(recording);
    PLIM_VEC_EACH(const struct plim_series, series, &recording->series) {
        if (block_size(series) <= 0 || is_quiet(&series->points))
            continue;
        const struct plim_trend trend = plim_trend_of_series(recording, series);
        rate += trend.course == PLIM_COURSE_GROWING ? trend.rate * block_size(series) : 0;
    }
    return rate;
}
