/*
 * From the findings on each series, the way the run ended and what it did not see, to one verdict.
 * A finding needs only its own evidence. A pass also needs a run that could have shown one.
 */
#include "harness/judge/findings/leads.h"
#include "harness/judge/findings/words.h"
#include "harness/judge/judge.h"
#include "harness/judge/reason.h"
#include "harness/judge/steps.h"
#include "harness/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A series that came too late for a trend does not hold up the verdict on those that have one. */
static const struct plim_finding *first_in_doubt(const struct plim_context *context)
{
    const struct plim_finding *too_short = NULL;
    bool any_trend = false;
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (!finding->counts)
            continue;
        if (finding->trend.course != PLIM_COURSE_TOO_SHORT) {
            if (finding->judgement.verdict == PLIM_INCONCLUSIVE)
                return finding;
            any_trend = true;
        } else if (too_short == NULL) {
            too_short = finding;
        }
    }
    const bool vital = too_short != NULL && too_short == context->findings.items;
    return any_trend && !vital ? NULL : too_short;
}

static enum plim_verdict weigh_series(FILE *out, struct plim_context *context)
{
    const struct plim_finding *finding = plim_context_first(context, PLIM_GROWING);
    if (finding != NULL) {
        context->result->kind = finding->judgement.kind;
        plim_reason_growth(out, context, finding);
        if (finding->exceeded != NULL) {
            fputs("; ", out);
            plim_reason_budget(out, finding);
        }
        return PLIM_GROWING;
    }
    finding = plim_context_first(context, PLIM_REGRESSED);
    if (finding != NULL) {
        plim_reason_budget(out, finding);
        return PLIM_REGRESSED;
    }
    finding = first_in_doubt(context);
    if (finding != NULL) {
        plim_reason_doubt(out, finding);
        return PLIM_INCONCLUSIVE;
    }
    finding = plim_context_first(context, PLIM_STEADY);
    if (finding != NULL) {
        plim_reason_steady(out, context, finding);
        return PLIM_STEADY;
    }
    fputs(context->recording->memchecked ? "Memcheck found no errors"
                                         : "Nothing was measured: there are no samples to judge",
          out);
    return context->recording->memchecked ? PLIM_STEADY : PLIM_ERROR;
}

static void weigh_evidence(struct plim_context *context)
{
    struct plim_text text;
    FILE *out = plim_text_begin(&text);
    if (context->recording->memory_errors.count > 0) {
        plim_reason_memory_errors(out, context->recording);
        context->result->verdict = PLIM_MEMORY_ERROR;
    } else {
        context->result->verdict = weigh_series(out, context);
    }
    const bool capped = context->recording->ending == PLIM_ENDING_MEMORY_CAP;
    fputs(capped ? "; it reached the memory cap." : ".", out);
    context->result->reason = plim_text_end(&text);
}

static bool is_finding(const struct plim_result *result)
{
    return plim_verdict_status(result->verdict) == PLIM_STATUS_FINDING;
}

static void allow_for_warm_up(const struct plim_context *context)
{
    struct plim_result *result = context->result;
    const struct plim_recording *recording = context->recording;
    const struct plim_finding *finding = plim_context_first(context, PLIM_GROWING);
    if (recording->ops == 0 && recording->warm_up_ops > 0 &&
        recording->ending == PLIM_ENDING_CUT_SHORT)
        plim_result_conclude(result, PLIM_INCONCLUSIVE,
                             "It was stopped before its first operation.");
    if (result->verdict != PLIM_GROWING || finding->stopped_by_limit)
        return;
    const size_t points = finding->series->points.count;
    if (recording->ops < recording->warm_up_ops)
        plim_result_conclude(result, PLIM_INCONCLUSIVE,
                             "It is rising, but may still be warming up: it has done %s of the %s "
                             "operations that it takes to tell.",
                             plim_show_number(recording->ops).text,
                             plim_show_number(recording->warm_up_ops).text);
    else if (recording->ending == PLIM_ENDING_SHORT_LIVED && points < PLIM_LEAST_SHORT_LIVED_POINTS)
        plim_result_conclude(result, PLIM_INCONCLUSIVE,
                             "%s rose by %s for as long as this process lived, but %zu samples "
                             "cannot tell that from warm-up; use shorter rounds.",
                             finding->series->name,
                             plim_words_rate(finding, finding->trend.rate).text, points);
}

/* A leak that stops with the load looks like a cache that is full. */
static bool is_level_until(const struct plim_context *context, double seconds)
{
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (!finding->counts || finding->excused || finding->trend.course == PLIM_COURSE_TOO_SHORT)
            continue;
        const struct plim_series loaded = plim_series_until(finding->series, seconds);
        const enum plim_course course = plim_trend_of_series(context->recording, &loaded).course;
        if (loaded.points.count * 2 < finding->series->points.count ||
            course == PLIM_COURSE_TOO_SHORT || course >= PLIM_COURSE_UNCLEAR)
            return false;
    }
    return true;
}

/* The best verdict that a run with this blind spot can have, unless it has a finding. */
static enum plim_verdict best_despite(const struct plim_context *context,
                                      const struct plim_blind_spot *spot)
{
    switch (spot->kind) {
    case PLIM_BLIND_DETAIL:
    case PLIM_BLIND_PROCESSES:
        return PLIM_STEADY;
    case PLIM_BLIND_ROUNDS:
    case PLIM_BLIND_EXTENSION:
        return is_level_until(context, spot->since) ? PLIM_STEADY : PLIM_INCONCLUSIVE;
    case PLIM_BLIND_SERIES:
    case PLIM_BLIND_STACKS:
        return PLIM_INCONCLUSIVE;
    case PLIM_BLIND_WORKLOAD:
        break;
    }
    return PLIM_ERROR;
}

/* The worst blind spot becomes the reason if it bars the verdict. The others become notes. */
static void weigh_blind_spots(const struct plim_context *context)
{
    struct plim_result *result = context->result;
    const struct plim_blind_spot *worst = NULL;
    PLIM_VEC_EACH(const struct plim_blind_spot, spot, &context->recording->blind_spots) {
        const enum plim_verdict best = best_despite(context, spot);
        if (best > result->verdict && !is_finding(result)) {
            plim_result_conclude(result, best, "%s", spot->what);
            worst = spot;
        }
    }
    PLIM_VEC_EACH(const struct plim_blind_spot, spot, &context->recording->blind_spots) {
        if (spot != worst)
            plim_strings_add(&result->notes, "%s", spot->what);
    }
}

/* A run that was stopped has had no closer look at a size class that grows under a steady total. */
static void weigh_leads(const struct plim_context *context)
{
    const struct plim_recording *recording = context->recording;
    const struct plim_series *blocks = plim_recording_find(recording, PLIM_HEAP_BLOCKS);
    const struct plim_profile *closest = plim_recording_closest(recording, PLIM_HEAP_BYTES);
    if (context->result->verdict == PLIM_STEADY && recording->ending == PLIM_ENDING_CUT_SHORT &&
        blocks != NULL && blocks->exact && (closest == NULL || closest->sample_period > 0) &&
        plim_leads_growth(recording) > 0)
        plim_result_conclude(context->result, PLIM_INCONCLUSIVE,
                             "The total is steady, but blocks of one size may be piling up. The "
                             "run ended before their stacks could be taken to find out.");
}

/* Whether the way that the run ended takes the place of what it showed. */
static bool ending_overrules(const struct plim_context *context)
{
    const struct plim_finding *growing = plim_context_first(context, PLIM_GROWING);
    if (context->result->verdict == PLIM_MEMORY_ERROR)
        return false;
    switch (context->recording->ending) {
    case PLIM_ENDING_FAILED:
    case PLIM_ENDING_STALLED:
        return true;
    case PLIM_ENDING_MEMORY_CAP:
        return growing == NULL || growing->burst != NULL;
    case PLIM_ENDING_EXTENSION_FAILED:
        return !is_finding(context->result) && context->result->verdict != PLIM_ERROR;
    default:
        return false;
    }
}

static void weigh_ending(const struct plim_context *context)
{
    struct plim_result *result = context->result;
    const enum plim_ending ending = context->recording->ending;
    const char *cause = context->recording->ending_cause;
    if (cause == NULL)
        cause = "The run did not finish.";
    if (!ending_overrules(context)) {
        if (ending != PLIM_ENDING_COMPLETE)
            plim_strings_add(&result->notes, "%s", cause);
        return;
    }
    /* A leak often ends in a failure, when something runs out. */
    if (ending == PLIM_ENDING_FAILED && is_finding(result))
        plim_strings_add(&result->notes, "Up to then it was %s: %s",
                         plim_verdict_name(result->verdict), result->reason);
    if (ending == PLIM_ENDING_EXTENSION_FAILED)
        plim_result_conclude(result, PLIM_INCONCLUSIVE,
                             "The run was made longer to be sure, and failed there: %s", cause);
    else
        plim_result_conclude(result, ending == PLIM_ENDING_STALLED ? PLIM_STALLED : PLIM_ERROR,
                             "%s", cause);
}

/* What fills the limit is the resident size, where that is known; what drives it is the growth. */
static double seconds_to_limit(const struct plim_context *context)
{
    double rate = 0;
    double used = 0;
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        const struct plim_series *series = finding->series;
        if (series->unit != PLIM_UNIT_BYTES || series->points.count == 0 ||
            strcmp(series->name, PLIM_MAPPED_BYTES) == 0)
            continue;
        const bool is_slight = series->role != PLIM_ROLE_JUDGED && !finding->excused &&
                               finding->judgement.verdict == PLIM_STEADY;
        const bool grows =
            (finding->trend.course == PLIM_COURSE_GROWING && !is_slight) || finding->hidden;
        if (grows && rate == 0)
            rate = finding->judgement.per_second;
        if (grows || strcmp(series->name, PLIM_RSS_BYTES) == 0)
            used = fmax(used, series->points.items[series->points.count - 1].value);
    }
    const double room = context->recording->memory_limit - used;
    return rate > 0 && isfinite(room) ? fmax(room, 0) / rate : NAN;
}

/* A steady series shows no sites but allowed ones, and in a finding those come last. */
static void sort_out_sites(const struct plim_context *context)
{
    struct plim_result *result = context->result;
    struct plim_site *all = result->sites.items;
    const size_t count = result->sites.count;
    result->sites.items = NULL;
    result->sites.count = result->sites.capacity = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].allowed != NULL)
            continue;
        if (result->verdict != PLIM_STEADY && !plim_context_find(context, all[i].series)->excused) {
            *PLIM_VEC_PUSH(&result->sites) = all[i];
        } else {
            plim_site_fini(&all[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (all[i].allowed != NULL)
            *PLIM_VEC_PUSH(&result->sites) = all[i];
    }
    free(all);
}

void plim_verdict_reach(struct plim_context *context)
{
    weigh_evidence(context);
    allow_for_warm_up(context);
    weigh_leads(context);
    weigh_blind_spots(context);
    weigh_ending(context);
    if (context->result->verdict != PLIM_GROWING)
        context->result->kind = PLIM_KIND_UNKNOWN;
    plim_warnings_add(context);
    sort_out_sites(context);
    if (context->result->verdict != PLIM_ERROR)
        context->result->seconds_to_limit = seconds_to_limit(context);
}
