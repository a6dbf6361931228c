#include "harness/judge/reason.h"

#include "harness/judge/blame/queues.h"
#include "harness/judge/findings/words.h"
#include "harness/judge/retries.h"
#include "harness/model/golang.h"

#include <math.h>
#include <string.h>

static void say_go_statement(FILE *out, const struct plim_stacks *stacks, uint32_t stack)
{
    const uint32_t depth = stacks->stacks.items[stack].depth;
    if (depth < 2 ||
        strcmp(plim_stacks_frame(stacks, stack, depth - 2)->function, PLIM_GO_STATEMENT) != 0)
        return;
    fputs(", started by the go statement in ", out);
    plim_words_frame(out, plim_stacks_frame(stacks, stack, depth - 1));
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
        say_go_statement(out, &context->recording->stacks, site->stack);
        if (site->holder != NULL)
            fprintf(out, ", held by %s", site->holder);
        return;
    }
    if (finding->series->holder != NULL)
        fprintf(out, ", in %s", finding->series->holder);
}

void plim_reason_growth(FILE *out, const struct plim_context *context,
                        const struct plim_finding *finding)
{
    const struct plim_series *series = finding->series;
    const bool masked =
        finding->hidden && finding->trend.course == PLIM_COURSE_LEVEL && series->sample_period <= 0;
    if (plim_queues_is_debt(series)) {
        plim_queues_say_debt(out, finding);
        return;
    }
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
    if (finding->stopped_by_limit)
        fprintf(out, " until its limit of %s stops it",
                plim_words_amount(series, series->limit).text);
    else if (!isnan(finding->trend.fell_at))
        fputs(" until it is all freed at once", out);
    say_site(out, context, finding);
    plim_queues_say_missing_calls(out, context);
    plim_retries_say_backlog(out, context);
}

void plim_reason_budget(FILE *out, const struct plim_finding *finding)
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

void plim_reason_doubt(FILE *out, const struct plim_finding *finding)
{
    const size_t points = finding->series->points.count;
    if (finding->trend.course == PLIM_COURSE_TOO_SHORT)
        fprintf(out,
                "%s has too few samples for a trend: %zu, where %d spread over the run are needed",
                finding->series->name, points, PLIM_TREND_LEAST_POINTS);
    else if (finding->stopped_by_limit)
        fprintf(out, "%s is at its limit of %s from the first sample on, so a leak could not show",
                finding->series->name,
                plim_words_amount(finding->series, finding->series->limit).text);
    else if (plim_retries_is_surplus(finding->series))
        plim_retries_say_doubt(out, finding);
    else if (finding->series->role == PLIM_ROLE_SUSPECT)
        fprintf(out,
                "%s rises by %s: a private pool that grows, or a runtime that is still warming up; "
                "give it a budget in plimsoll.yaml to say how much is acceptable",
                finding->series->name, plim_words_rate(finding, finding->trend.rate).text);
    else if (finding->series->role == PLIM_ROLE_ADVISORY)
        fprintf(out,
                "%s rises by %s under a steady heap: a large block is being used up, as by a "
                "private pool; give it a budget in plimsoll.yaml to say how much is acceptable",
                finding->series->name, plim_words_rate(finding, finding->trend.rate).text);
    else
        fprintf(out, "%s %s (%s)%s", finding->series->name, finding->trend.doubt,
                plim_words_rate(finding, finding->trend.rate).text,
                isnan(finding->trend.fell_at) ? "; a longer run would tell" : "");
}

void plim_reason_steady(FILE *out, const struct plim_context *context,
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

void plim_reason_memory_errors(FILE *out, const struct plim_recording *recording)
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
