/*
 * Nothing records which structure a block went into. It is taken to be the growing gauge that could
 * hold it and whose entries keep pace with it. A wrong name is worse than none.
 */
#include "harness/judge/blame/holders.h"

#include "harness/judge/blame/frames.h"
#include "harness/judge/blame/queues.h"
#include "harness/util/text.h"

#include <math.h>
#include <string.h>

/* A misfit is the logarithm of a ratio of rates. Two rates are each good to about 4%. */
static const double near_tie = 0.08;
/* Half way to the misfit of three blocks for two, with that error. */
static const double worst_misfit = 0.25;
/* Several blocks for each entry must lose a tie with one, and a table must lose to both. */
static const double several_blocks_misfit = 0.12;
static const double table_misfit = 0.2;
/* A line that makes fewer blocks for each entry has a table. */
static const double table_blocks = 0.01;
/* An entry of the queue library is at most a key, a node and a timer. */
static const double most_blocks = 3;

/* A queue, a limiter or a timer of the caller's own is no entry of anything that has a gauge. */
static bool makes_no_entry(const char *call)
{
    return strstr(call, "_create") != NULL || plim_text_starts_with(call, "plim_timer_");
}

static bool may_hold(const struct plim_finding *gauge, const struct plim_series *series)
{
    const char *name = gauge->series->name;
    if (gauge->series->holder == NULL || gauge->trend.course != PLIM_COURSE_GROWING ||
        gauge->series->role == PLIM_ROLE_SUSPECT || plim_queues_is_debt(gauge->series))
        return false;
    return strcmp(series->name, PLIM_TIMERS) != 0 || plim_text_ends_with(name, ".waiting") ||
           plim_text_ends_with(name, ".backoff");
}

/*
 * How badly a gauge's entries match a site's blocks. A line that calls the queue library may make
 * a few blocks for each entry; one that makes none per entry has a table, which any gauge may fill.
 */
static double misfit(const struct plim_suspect *suspect, double gauge_rate, bool queued)
{
    const double blocks_each = suspect->block_rate / gauge_rate;
    if (queued && !(blocks_each > table_blocks))
        return table_misfit;
    const double whole = queued ? fmin(fmax(round(blocks_each), 1), most_blocks) : 1;
    return fabs(log(blocks_each / whole)) + (whole > 1 ? several_blocks_misfit : 0);
}

/* A gauge's name is that of its queue, a dot, and that of the structure. */
static bool of_one_queue(const struct plim_series *a, const struct plim_series *b)
{
    const char *dot = strrchr(a->name, '.');
    return dot != NULL && strncmp(a->name, b->name, (size_t)(dot - a->name) + 1) == 0;
}

/* In a tie the earlier wins, since a queue lists its own gauges before its limiter's. */
static const struct plim_series *best_fit(const struct plim_context *context,
                                          const struct plim_series *series,
                                          const struct plim_suspect *suspect, bool queued)
{
    const struct plim_series *best = NULL;
    double least = worst_misfit + near_tie;
    PLIM_VEC_EACH(const struct plim_finding, gauge, &context->findings) {
        if (!may_hold(gauge, series))
            continue;
        const double distance = misfit(suspect, gauge->trend.rate, queued);
        if (distance < least - near_tie) {
            least = distance;
            best = gauge->series;
        }
    }
    PLIM_VEC_EACH(const struct plim_finding, rival, &context->findings) {
        if (best != NULL && may_hold(rival, series) && !of_one_queue(best, rival->series) &&
            misfit(suspect, rival->trend.rate, queued) < least + near_tie)
            return NULL;
    }
    return best;
}

static const struct plim_series *only_candidate(const struct plim_context *context,
                                                const struct plim_series *series)
{
    const struct plim_series *found = NULL;
    size_t count = 0;
    PLIM_VEC_EACH(const struct plim_finding, gauge, &context->findings) {
        if (may_hold(gauge, series)) {
            found = gauge->series;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const char *plim_holders_match(const struct plim_context *context, const struct plim_series *series,
                               const struct plim_suspect *suspect)
{
    const char *call = plim_blame_queue_call(&context->recording->stacks, suspect->stack);
    if (call != NULL && makes_no_entry(call))
        return NULL;
    const struct plim_series *holder = best_fit(context, series, suspect, call != NULL);
    /* A timer that a queue armed is in such a gauge for certain, whatever its line's share. */
    if (holder == NULL && call != NULL && strcmp(series->name, PLIM_TIMERS) == 0)
        holder = only_candidate(context, series);
    return holder != NULL ? holder->holder : NULL;
}
