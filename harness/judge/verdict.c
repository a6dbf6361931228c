/* From the findings on each series and the way the run ended to one verdict and one sentence. */
#include "harness/judge/blame/suspects.h"
#include "harness/judge/words.h"
#include "harness/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first finding with this verdict that counts; one with a line to blame is preferred. */
static const struct plim_finding *first_with(const struct plim_context *context,
                                             enum plim_verdict verdict)
{
    const struct plim_finding *first = NULL;
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (!finding->counts || finding->judgement.verdict != verdict)
            continue;
        if (finding->judgement.explained > 0)
            return finding;
        first = first != NULL ? first : finding;
    }
    return first;
}

static void say_site(FILE *out, const struct plim_context *context,
                     const struct plim_finding *finding)
{
    PLIM_VEC_EACH(const struct plim_site, site, &context->result->sites) {
        if (site->allowed != NULL || strcmp(site->series, finding->series->name) != 0)
            continue;
        if (site->share < 0.01)
            fputs(", under 1% of it", out);
        else if (site->share < 0.95)
            fprintf(out, ", %.0f%% of it", 100 * site->share);
        else
            fputc(',', out);
        fputs(" from ", out);
        plim_words_place(out, &context->recording->stacks, site->stack);
        if (site->holder != NULL)
            fprintf(out, ", held by %s", site->holder);
        return;
    }
    if (finding->series->holder != NULL)
        fprintf(out, ", in %s", finding->series->holder);
}

static void say_growth(FILE *out, const struct plim_context *context,
                       const struct plim_finding *finding)
{
    const struct plim_series *series = finding->series;
    const bool masked =
        finding->hidden && finding->trend.course == PLIM_COURSE_LEVEL && series->sample_period <= 0;
    if (finding->burst != NULL) {
        fprintf(out, "%s keeps %s at rest after a burst of %s in %s has drained", series->name,
                plim_words_amount(series, finding->retained).text,
                plim_show_number(finding->burst_size).text,
                finding->burst->holder != NULL ? finding->burst->holder : finding->burst->name);
    } else {
        fprintf(out, "%s%s grows by %s", masked ? "Under a steady total, a part of " : "",
                series->name, plim_words_rate(finding, finding->trend.rate).text);
    }
    if (finding->judgement.kind == PLIM_KIND_LEAK)
        fputs(" and stays after draining", out);
    else if (finding->judgement.kind == PLIM_KIND_BACKLOG)
        fputs(" under load and drains at rest", out);
    say_site(out, context, finding);
}

static void say_budget(FILE *out, const struct plim_finding *finding)
{
    const struct plim_series *series = finding->series;
    const struct plim_budget *budget = finding->exceeded;
    const double peak = plim_points_max(&series->points);
    if (peak > budget->max)
        fprintf(out, "%s reached %s, over its budget of %s", series->name,
                plim_words_amount(series, peak).text, plim_words_amount(series, budget->max).text);
    else
        fprintf(out, "its budget is %s per operation",
                plim_words_amount(series, budget->per_op).text);
    if (budget->reason != NULL)
        fprintf(out, " (%s)", budget->reason);
}

static void say_doubt(FILE *out, const struct plim_finding *finding)
{
    const size_t points = finding->series->points.count;
    if (finding->trend.course == PLIM_COURSE_TOO_SHORT)
        fprintf(out,
                "%s has too few samples for a trend: %zu, where %d spread over the run are needed",
                finding->series->name, points, PLIM_TREND_LEAST_POINTS);
    else
        fprintf(out, "%s %s (%s); a longer run would tell", finding->series->name,
                finding->trend.doubt, plim_words_rate(finding, finding->trend.rate).text);
}

static void say_steady(FILE *out, const struct plim_context *context,
                       const struct plim_finding *finding)
{
    bool excused = false;
    PLIM_VEC_EACH(const struct plim_finding, other, &context->findings)
        excused = excused || other->excused;
    fputs(excused ? "Nothing grows but what the configuration accepts" : "Nothing keeps growing",
          out);
    if (!excused && !isnan(finding->sensitivity))
        fprintf(out, "; a leak of %s in %s would have been seen",
                plim_words_rate(finding, finding->sensitivity).text, finding->series->name);
}

static void say_memory_errors(FILE *out, const struct plim_recording *recording)
{
    const struct plim_memory_error *first = recording->memory_errors.items;
    if (recording->memory_errors.count > 1)
        fprintf(out,
                "Memcheck found %zu errors, the first of them: ", recording->memory_errors.count);
    else
        fputs("Memcheck found an error: ", out);
    fputs(first->what != NULL ? first->what : first->kind, out);
    if (first->stack != PLIM_NO_STACK) {
        fputs(", in ", out);
        plim_words_place(out, &recording->stacks, first->stack);
    }
}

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
    const struct plim_finding *finding = first_with(context, PLIM_GROWING);
    if (finding != NULL) {
        context->result->kind = finding->judgement.kind;
        say_growth(out, context, finding);
        if (finding->exceeded != NULL) {
            fputs("; ", out);
            say_budget(out, finding);
        }
        return PLIM_GROWING;
    }
    finding = first_with(context, PLIM_REGRESSED);
    if (finding != NULL) {
        say_budget(out, finding);
        return PLIM_REGRESSED;
    }
    finding = first_in_doubt(context);
    if (finding != NULL) {
        say_doubt(out, finding);
        return PLIM_INCONCLUSIVE;
    }
    finding = first_with(context, PLIM_STEADY);
    if (finding != NULL) {
        say_steady(out, context, finding);
        return PLIM_STEADY;
    }
    fputs(context->recording->memchecked ? "Memcheck found no errors"
                                         : "Nothing was measured: there are no samples to judge",
          out);
    return context->recording->memchecked ? PLIM_STEADY : PLIM_ERROR;
}

static bool plainly_growing(const struct plim_context *context)
{
    const struct plim_finding *finding = first_with(context, PLIM_GROWING);
    return finding != NULL && finding->burst == NULL;
}

static void conclude(struct plim_context *context)
{
    struct plim_result *result = context->result;
    const struct plim_recording *recording = context->recording;
    const enum plim_ending ending = recording->ending;
    const char *cause =
        recording->ending_cause != NULL ? recording->ending_cause : "The run did not finish.";
    const bool failed = ending == PLIM_ENDING_FAILED ||
                        (ending == PLIM_ENDING_MEMORY_CAP && !plainly_growing(context));
    if (recording->memory_errors.count == 0 && (failed || ending == PLIM_ENDING_STALLED)) {
        plim_result_conclude(result, failed ? PLIM_ERROR : PLIM_STALLED, "%s", cause);
        return;
    }
    struct plim_text text;
    FILE *out = plim_text_begin(&text);
    if (recording->memory_errors.count > 0) {
        say_memory_errors(out, recording);
        result->verdict = PLIM_MEMORY_ERROR;
    } else {
        result->verdict = weigh_series(out, context);
    }
    fputs(ending == PLIM_ENDING_MEMORY_CAP ? "; it reached the memory cap." : ".", out);
    result->reason = plim_text_end(&text);
    if (ending != PLIM_ENDING_COMPLETE)
        plim_strings_add(&result->notes, "%s", cause);
}

static void warn(const struct plim_context *context, const struct plim_finding *finding)
{
    const struct plim_series *series = finding->series;
    const struct plim_finding *heap = plim_context_find(context, PLIM_HEAP_BYTES);
    const bool heap_grows =
        heap != NULL && (heap->trend.course >= PLIM_COURSE_UNCLEAR || heap->hidden);
    const bool of_heap =
        strcmp(series->name, PLIM_HEAP_BLOCKS) == 0 || strcmp(series->name, PLIM_RSS_BYTES) == 0;
    if (heap_grows && of_heap)
        return;
    const bool outside = heap != NULL && strcmp(series->name, PLIM_RSS_BYTES) == 0;
    const struct plim_finding *mapped = plim_context_find(context, PLIM_MAPPED_BYTES);
    if (outside && mapped != NULL && mapped->counts && mapped->judgement.verdict == PLIM_GROWING &&
        mapped->trend.rate > finding->trend.rate / 2)
        return;
    plim_strings_add(&context->result->notes, "%s grows by %s%s; this fails only with a budget.",
                     series->name, plim_words_rate(finding, finding->trend.rate).text,
                     outside ? " while the heap does not, which points to fragmentation or to a "
                               "private pool outside malloc"
                             : "");
}

static bool slows_plainly(double earlier, double later)
{
    return later > 0.15 * earlier && later < 0.85 * earlier;
}

/* Growth that slows in each doubling of the run, but not enough to prove that it has a bound. */
static void note_slowing(const struct plim_context *context)
{
    const struct plim_finding *finding = first_with(context, PLIM_GROWING);
    if (finding == NULL || finding->hidden || finding->burst != NULL ||
        finding->series->sample_period > 0)
        return;
    const struct plim_trend *trend = &finding->trend;
    const double origin = trend->to - trend->span;
    double rates[3];
    for (size_t i = 0; i < PLIM_LEN(rates); i++) {
        const double from = ldexp(trend->span / 8, (int)i);
        rates[i] = plim_slope_between(&finding->series->points, trend->axis, origin + from,
                                      origin + 2 * from);
    }
    if (slows_plainly(rates[0], rates[1]) && slows_plainly(rates[1], rates[2]))
        plim_strings_add(&context->result->notes,
                         "The growth of %s has slowed from %s to %s. If it is a cache or a buffer "
                         "that is still filling, a longer run would show its bound.",
                         finding->series->name, plim_words_amount(finding->series, rates[0]).text,
                         plim_words_rate(finding, rates[2]).text);
}

static void add_warnings(const struct plim_context *context)
{
    if (context->result->verdict == PLIM_GROWING)
        note_slowing(context);
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (finding->series->role == PLIM_ROLE_ADVISORY && !finding->counts &&
            finding->judgement.verdict == PLIM_GROWING)
            warn(context, finding);
        if (finding->counts && finding->trend.course == PLIM_COURSE_TOO_SHORT &&
            context->result->verdict == PLIM_STEADY)
            plim_strings_add(&context->result->notes, "%s has too few samples to be judged.",
                             finding->series->name);
    }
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
        const bool grows = finding->trend.course == PLIM_COURSE_GROWING || finding->hidden;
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
            free(all[i].series);
            free(all[i].holder);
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
    conclude(context);
    add_warnings(context);
    sort_out_sites(context);
    if (context->result->verdict != PLIM_ERROR)
        context->result->seconds_to_limit = seconds_to_limit(context);
}
