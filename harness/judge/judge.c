#include "harness/judge/judge.h"

#include "harness/judge/blame/frames.h"
#include "harness/judge/blame/queues.h"
#include "harness/judge/blame/sites.h"
#include "harness/judge/blame/stays.h"
#include "harness/judge/findings/leads.h"
#include "harness/judge/retries.h"
#include "harness/judge/steps.h"
#include "harness/judge/usage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static enum plim_verdict verdict_of(enum plim_course course)
{
    if (course == PLIM_COURSE_GROWING)
        return PLIM_GROWING;
    return course == PLIM_COURSE_UNCLEAR || course == PLIM_COURSE_TOO_SHORT ? PLIM_INCONCLUSIVE
                                                                            : PLIM_STEADY;
}

/*
 * An advisory series, such as RSS, creeps as the allocator touches one more page, and the run is
 * not made longer to see it stop. It is worth a warning from this share of its level up.
 */
static const double least_advisory_share = 0.05;
/* Memory outside malloc moves in pages, and stacks and static data touch a few more in any run. */
static const double least_suspect_bytes = 32 * 4096;

static double least_rate(const struct plim_series *series, const struct plim_trend *trend)
{
    if (series->role == PLIM_ROLE_SUSPECT)
        return series->unit == PLIM_UNIT_BYTES ? least_suspect_bytes / trend->span : 0;
    return series->role == PLIM_ROLE_ADVISORY ? least_advisory_share * trend->level / trend->span
                                              : 0;
}

static bool counts(const struct plim_series *series)
{
    return (series->role == PLIM_ROLE_JUDGED || series->role == PLIM_ROLE_SUSPECT) &&
           series->points.count > 0;
}

static struct plim_finding examine(const struct plim_recording *recording, uint32_t position)
{
    const struct plim_series *series = &recording->series.items[position];
    const struct plim_caution caution = plim_caution_for(recording, series);
    const struct plim_trend whole = plim_trend_of(&series->points, caution);
    struct plim_finding finding = {.series = series,
                                   .trend = whole,
                                   .counts = counts(series),
                                   .sensitivity = NAN,
                                   .released = NAN};
    plim_load_end_apply(&finding, recording);
    plim_limit_apply(&finding, caution);
    plim_markers_apply(&finding, recording, caution);
    const struct plim_trend trend = finding.trend;
    finding.judgement = (struct plim_judgement){position,
                                                verdict_of(trend.course),
                                                PLIM_KIND_UNKNOWN,
                                                trend.per_op,
                                                trend.per_second,
                                                NAN,
                                                NAN,
                                                NAN,
                                                NAN};
    if (whole.course == PLIM_COURSE_TOO_SHORT)
        return finding;
    const double least = least_rate(series, &whole);
    finding.sensitivity = fmax(plim_trend_sensitivity(series, caution, &whole), least);
    if (least > 0 && trend.rate < least)
        finding.judgement.verdict = PLIM_STEADY;
    else if (series->role == PLIM_ROLE_SUSPECT && trend.course == PLIM_COURSE_GROWING)
        finding.judgement.verdict = PLIM_INCONCLUSIVE;
    if (trend.axis != PLIM_AXIS_SAMPLES) {
        finding.judgement.sensitivity = finding.sensitivity;
        finding.judgement.trend_from = trend.from;
        finding.judgement.trend_level = trend.level;
    }
    return finding;
}

/* The heap comes first, then timers, then the rest as recorded. */
static int precedence(const struct plim_series *series)
{
    if (strcmp(series->name, PLIM_HEAP_BYTES) == 0)
        return 0;
    return strcmp(series->name, PLIM_TIMERS) == 0 ? 1 : 2;
}

static int by_position(const void *left, const void *right)
{
    const struct plim_judgement *a = left;
    const struct plim_judgement *b = right;
    return (a->series > b->series) - (a->series < b->series);
}

static void publish_judgements(const struct plim_context *context)
{
    struct plim_result *result = context->result;
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings)
        *PLIM_VEC_PUSH(&result->judgements) = finding->judgement;
    if (result->judgements.count > 0)
        qsort(result->judgements.items, result->judgements.count, sizeof *result->judgements.items,
              by_position);
}

void plim_judge(struct plim_result *result, const struct plim_config *config)
{
    static const struct plim_config no_rules;
    struct plim_recording *recording = &result->recording;
    struct plim_context context = {result, recording, config != NULL ? config : &no_rules, {0}};
    plim_result_reset(result);
    plim_blame_stacks(&recording->stacks, &context.config->wrappers);
    if (plim_usage_conclude(result))
        return;
    for (int turn = 0; turn <= 2; turn++) {
        for (uint32_t i = 0; i < recording->series.count; i++) {
            const struct plim_series *series = &recording->series.items[i];
            if (series->role != PLIM_ROLE_LEAD && precedence(series) == turn)
                *PLIM_VEC_PUSH(&context.findings) = examine(recording, i);
        }
    }
    plim_pools_find(&context);
    plim_retention_find(&context);
    plim_sites_find(&context);
    plim_blocks_weigh(&context);
    plim_retries_weigh(&context);
    plim_kinds_tell(&context);
    plim_rules_apply(&context);
    plim_stays_explain(&context);
    plim_verdict_reach(&context);
    publish_judgements(&context);
    free(context.findings.items);
}

bool plim_judge_saw_growth(const struct plim_result *result)
{
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements) {
        if (judgement->verdict == PLIM_GROWING &&
            counts(&result->recording.series.items[judgement->series]))
            return true;
    }
    return plim_verdict_status(result->verdict) == PLIM_STATUS_FINDING;
}

static bool may_change(const struct plim_result *result, const struct plim_judgement *judgement)
{
    const struct plim_series *series = &result->recording.series.items[judgement->series];
    if (series->role == PLIM_ROLE_SUSPECT || plim_pool_is_filling(&result->recording, series))
        return judgement->verdict != PLIM_STEADY;
    if (!counts(series))
        return false;
    /* What only some of its lines show is settled once the total shows it too, or they stop. */
    if (series->sample_period > 0 && judgement->verdict != PLIM_STEADY)
        return true;
    const enum plim_course course = plim_trend_of_series(&result->recording, series).course;
    const bool excused = course == PLIM_COURSE_GROWING && judgement->verdict == PLIM_STEADY;
    return (course != PLIM_COURSE_LEVEL || plim_queues_stays_drawn(series)) && !excused;
}

static bool classes_may_hide_leak(const struct plim_recording *recording)
{
    return plim_leads_growth(recording) > 0 || plim_leads_shrink(recording, 0);
}

bool plim_judge_wants_longer(const struct plim_result *result)
{
    if (result->recording.ending != PLIM_ENDING_COMPLETE || result->verdict > PLIM_GROWING)
        return false;
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements) {
        if (may_change(result, judgement))
            return true;
    }
    /* A class that moves under a steady total may be memory on its way from one line to another. */
    const struct plim_series *heap = plim_recording_find(&result->recording, PLIM_HEAP_BYTES);
    return heap != NULL &&
           plim_trend_of_series(&result->recording, heap).course != PLIM_COURSE_GROWING &&
           classes_may_hide_leak(&result->recording);
}

bool plim_judge_suspects(const struct plim_result *result, size_t series)
{
    const struct plim_series *suspect = &result->recording.series.items[series];
    const struct plim_judgement *judgement = plim_result_judgement(result, suspect->name);
    if (judgement != NULL && judgement->verdict == PLIM_GROWING)
        return true;
    const struct plim_trend trend = plim_trend_of_series(&result->recording, suspect);
    if (trend.course >= PLIM_COURSE_UNCLEAR || trend.raised)
        return true;
    return strcmp(suspect->name, PLIM_HEAP_BYTES) == 0 && classes_may_hide_leak(&result->recording);
}

bool plim_judge_explained(const struct plim_result *result)
{
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements) {
        if (!plim_sites_settle(result, judgement))
            return false;
    }
    return true;
}
