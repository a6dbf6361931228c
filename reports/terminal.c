/*
 * The report that people read in a terminal or a CI log. Passes come first and take a line or
 * two, so that the findings end up next to the prompt: verdict, figures, line, next step.
 */
#include "reports/terminal.h"

#include "harness/util/text.h"
#include "harness/util/units.h"
#include "reports/reports.h"
#include "reports/selection.h"
#include "reports/sparkline.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* How many of each are shown. The JSON and the HTML report have the rest. */
enum {
    MAX_SERIES = 8,
    MAX_LINES = 4,
    MAX_CALLERS = 2,
    MAX_FRAMES = 8,
    MAX_HOLDERS = 5,
    MAX_LOCKS = 4,
    MAX_THREADS = 8,
    MAX_ERRORS = 5,
};

enum style {
    PLAIN,
    BOLD,
    FAINT,
    RED,
    GREEN,
    YELLOW,
    CYAN,
};

struct terminal {
    FILE *out;
    bool colour;
    const struct plim_report *report;
};

/* All text goes through here, so that none of it can steer the terminal. */
PLIM_PRINTF(3, 0)
static void vsay(const struct terminal *term, enum style style, const char *format, va_list args)
{
    static const char *const codes[] = {[BOLD] = "1",     [FAINT] = "2",     [RED] = "1;31",
                                        [GREEN] = "1;32", [YELLOW] = "1;33", [CYAN] = "36"};
    char *raw = plim_vformat(format, args);
    char *text = plim_text_printable(raw);
    if (term->colour && style != PLAIN)
        fprintf(term->out, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, term->out);
    free(text);
    free(raw);
}

PLIM_PRINTF(3, 4)
static void say(const struct terminal *term, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(term, style, format, args);
    va_end(args);
}

PLIM_PRINTF(3, 4)
static void say_line(const struct terminal *term, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsay(term, style, format, args);
    va_end(args);
    fputc('\n', term->out);
}

static void end_line(const struct terminal *term)
{
    fputc('\n', term->out);
}

static void say_labelled(const struct terminal *term, const char *label, const char *text)
{
    if (text == NULL || text[0] == '\0')
        return;
    say(term, BOLD, "%s", label);
    say_line(term, PLAIN, " %s", text);
}

static void say_sentence(const struct terminal *term, const char *sentence)
{
    if (sentence[0] != '\0')
        say_line(term, PLAIN, "  %s", sentence);
}

static void say_rest(const struct terminal *term, size_t count, size_t shown, const char *noun)
{
    if (count > shown)
        say_line(term, FAINT, "  and %s", plim_phrase_count((double)(count - shown), noun).text);
}

static void say_notes(const struct terminal *term, const char *label,
                      const struct plim_strings *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        say_labelled(term, label, notes->items[i]);
}

static enum style style_of(enum plim_status status)
{
    if (status == PLIM_STATUS_STEADY)
        return GREEN;
    return status == PLIM_STATUS_INCONCLUSIVE ? YELLOW : RED;
}

static void say_series(const struct terminal *term, const struct plim_result *result,
                       const struct plim_judgement *judgement, int name_width)
{
    const struct plim_series *series = plim_judged_series(result, judgement);
    const enum plim_unit unit = series->unit;
    say(term, PLAIN, "  %-*s  ", name_width, series->name);
    say(term, CYAN, "%s", plim_sparkline(series).text);
    const struct plim_phrase rate = plim_phrase_trend(series, judgement);
    if (rate.text[0] != '\0')
        say(term, BOLD, "  %-12s", rate.text);
    say(term, PLAIN, "  %s → %s", plim_phrase_amount(unit, plim_first_value(series)).text,
        plim_phrase_amount(unit, plim_last_value(series)).text);
    if (isfinite(series->at_rest))
        say(term, PLAIN, ", %s at rest", plim_phrase_amount(unit, series->at_rest).text);
    if (series->sample_period > 0)
        say(term, FAINT, " (sampled)");
    end_line(term);
}

static void say_unsteady_series(const struct terminal *term, const struct plim_result *result)
{
    PLIM_VEC(const struct plim_judgement *) rows = {0};
    size_t width = 0;
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements) {
        const struct plim_series *series = plim_judged_series(result, judgement);
        if (!plim_judgement_tells(result, judgement))
            continue;
        *PLIM_VEC_PUSH(&rows) = judgement;
        if (rows.count <= MAX_SERIES && strlen(series->name) > width)
            width = strnlen(series->name, 48);
    }
    if (rows.count > 0)
        end_line(term);
    for (size_t i = 0; i < rows.count && i < MAX_SERIES; i++)
        say_series(term, result, rows.items[i], (int)width);
    if (rows.count > MAX_SERIES)
        say_line(term, FAINT, "  and %zu more series", rows.count - MAX_SERIES);
    free(rows.items);
}

/* Up to `limit` frames from `first` outwards. */
static void say_frames(const struct terminal *term, const struct plim_stacks *stacks,
                       uint32_t stack, uint32_t first, uint32_t limit)
{
    const uint32_t depth = plim_workload_depth(stacks, stack);
    for (uint32_t i = first; i < depth && i < first + limit; i++) {
        say_line(term, i == stacks->stacks.items[stack].blamed ? PLAIN : FAINT, "      %s %s",
                 i == 0 ? "at" : "by",
                 plim_phrase_frame(term->report, plim_stacks_frame(stacks, stack, i)).text);
    }
}

/* A whole stack if it is short, and otherwise the part around its blamed frame. */
static void say_stack(const struct terminal *term, const struct plim_stacks *stacks, uint32_t stack)
{
    const uint32_t blamed = stack != PLIM_NO_STACK ? stacks->stacks.items[stack].blamed : 0;
    say_frames(term, stacks, stack, blamed > MAX_FRAMES / 2 ? blamed - MAX_FRAMES / 2 : 0,
               MAX_FRAMES);
}

static void say_source(const struct terminal *term, const struct plim_result *result,
                       uint32_t stack)
{
    const char *source = stack != PLIM_NO_STACK ? plim_blamed_text(result, stack) : NULL;
    if (source == NULL)
        return;
    say(term, FAINT, "    %u │ ", plim_stacks_blamed(&result->recording.stacks, stack)->line);
    say_line(term, CYAN, "%s", plim_phrase("%s", source).text);
}

/* One blamed line, with every series that grows there. */
static void say_blamed_line(const struct terminal *term, const struct plim_result *result,
                            const struct plim_site *site)
{
    const struct plim_stacks *stacks = &result->recording.stacks;
    end_line(term);
    say_line(term, BOLD, "  %s",
             plim_phrase_frame(term->report, plim_stacks_blamed(stacks, site->stack)).text);
    say_source(term, result, site->stack);
    const char *holder = plim_holder_of(result, site);
    PLIM_VEC_EACH(const struct plim_site, other, &result->sites) {
        if (plim_same_line(result, site, other))
            say_line(term, PLAIN, "    %s", plim_phrase_site(result, other).text);
    }
    if (holder != NULL)
        say_line(term, PLAIN, "    held by %s", holder);
    if (site->allowed != NULL)
        say_line(term, PLAIN, "    allowed: %s", site->allowed);
    say_frames(term, stacks, site->stack, stacks->stacks.items[site->stack].blamed + 1,
               MAX_CALLERS);
}

static void say_sites(const struct terminal *term, const struct plim_result *result)
{
    size_t lines = 0;
    size_t shown = 0;
    PLIM_VEC_EACH(const struct plim_site, site, &result->sites) {
        if (plim_site_only_holds(result, site))
            continue;
        lines += plim_site_leads(result, site);
        if (shown < MAX_LINES && plim_site_matters(result, site)) {
            say_blamed_line(term, result, site);
            shown++;
        }
    }
    say_rest(term, lines, shown, "smaller site");
}

static void say_holders(const struct terminal *term, const struct plim_recording *recording)
{
    const struct plim_snapshot *snapshot = plim_final_heap(recording);
    if (snapshot == NULL || snapshot->holdings.count == 0)
        return;
    struct plim_holdings sites = plim_snapshot_by_site(snapshot, &recording->stacks);
    const double total = plim_snapshot_total(snapshot);
    end_line(term);
    say_line(term, BOLD, "  Who holds the heap (%s)", plim_show_bytes(total).text);
    for (size_t i = 0; i < sites.count && i < MAX_HOLDERS; i++) {
        const struct plim_holding *site = &sites.items[i];
        const struct plim_frame *frame = plim_stacks_blamed(&recording->stacks, site->stack);
        say_line(term, PLAIN, "  %10s %5s  %s", plim_show_bytes(site->amount).text,
                 plim_phrase_percent(site->amount / total).text,
                 plim_phrase_frame(term->report, frame).text);
    }
    free(sites.items);
}

static void say_comparisons(const struct terminal *term, const struct plim_result *result)
{
    PLIM_VEC_EACH(const struct plim_comparison, comparison, &result->comparisons) {
        if (comparison->change == PLIM_CHANGE_NONE)
            continue;
        say(term, PLAIN, "  %s: %s in the baseline, now %s ", comparison->figure,
            plim_phrase_amount(comparison->unit, comparison->baseline).text,
            plim_phrase_amount(comparison->unit, comparison->current).text);
        say_line(term, comparison->change == PLIM_CHANGE_WORSE ? RED : GREEN, "(%s)",
                 plim_phrase_difference(comparison).text);
    }
}

/* A thread outside the cycle gets just enough of its stack to be recognized. */
static void say_thread(const struct terminal *term, const struct plim_result *result,
                       const struct plim_thread_state *thread)
{
    const struct plim_stacks *stacks = &result->recording.stacks;
    end_line(term);
    say(term, thread->in_cycle ? RED : BOLD, "  %s", plim_phrase_thread(thread).text);
    say_line(term, PLAIN, "%s %s", thread->in_cycle ? ", in the cycle," : "",
             plim_phrase_blockage(&result->recording, thread).text);
    if (thread->in_cycle || plim_cycle_start(&result->recording) == NULL) {
        say_source(term, result, thread->stack);
        say_stack(term, stacks, thread->stack);
    } else if (thread->stack != PLIM_NO_STACK) {
        say_frames(term, stacks, thread->stack, stacks->stacks.items[thread->stack].blamed,
                   1 + MAX_CALLERS);
    }
}

static void say_stall(const struct terminal *term, const struct plim_result *result)
{
    struct plim_threads threads = plim_cycle_first(&result->recording);
    for (size_t i = 0; i < threads.count && i < MAX_THREADS; i++)
        say_thread(term, result, threads.items[i]);
    say_rest(term, threads.count, MAX_THREADS, "more thread");
    free(threads.items);
}

static void say_locks(const struct terminal *term, const struct plim_recording *recording)
{
    struct plim_locks locks = plim_most_awaited_first(recording);
    for (size_t i = 0; i < locks.count && i < MAX_LOCKS && locks.items[i]->contentions > 0; i++) {
        const struct plim_lock_usage *lock = locks.items[i];
        if (i == 0)
            end_line(term);
        say(term, BOLD, "  Lock '%s':", lock->name);
        say_line(term, PLAIN, " %s of %s waited, %s in all (longest %s); held %s (longest %s)",
                 plim_show_number((double)lock->contentions).text,
                 plim_phrase_count((double)lock->acquisitions, "acquisition").text,
                 plim_show_duration(lock->wait_seconds).text,
                 plim_show_duration(lock->longest_wait_seconds).text,
                 plim_show_duration(lock->hold_seconds).text,
                 plim_show_duration(lock->longest_hold_seconds).text);
        if (lock->waiters.count == 0)
            continue;
        const struct plim_frame *frame =
            plim_stacks_blamed(&recording->stacks, lock->waiters.items[0].stack);
        say_line(term, FAINT, "      most of all in %s",
                 plim_phrase_frame(term->report, frame).text);
    }
    free(locks.items);
}

static void say_memory_errors(const struct terminal *term, const struct plim_recording *recording)
{
    for (size_t i = 0; i < recording->memory_errors.count && i < MAX_ERRORS; i++) {
        const struct plim_memory_error *error = &recording->memory_errors.items[i];
        end_line(term);
        say_line(term, BOLD, "  %s", error->what != NULL ? error->what : error->kind);
        say_stack(term, &recording->stacks, error->stack);
        if (error->related != NULL)
            say_line(term, PLAIN, "    %s", error->related);
        say_stack(term, &recording->stacks, error->related_stack);
    }
    say_rest(term, recording->memory_errors.count, MAX_ERRORS, "more error");
}

static void say_heading(const struct terminal *term, const struct plim_result *result)
{
    const struct plim_phrase extent = plim_phrase_extent(&result->recording);
    say(term, style_of(plim_verdict_status(result->verdict)), "%s",
        plim_phrase_verdict(result).text);
    say(term, BOLD, "  %s", result->recording.name);
    if (extent.text[0] != '\0')
        say(term, FAINT, "  %s", extent.text);
    end_line(term);
}

static void say_pass(const struct terminal *term, const struct plim_result *result)
{
    say_heading(term, result);
    say_sentence(term, plim_reason(result));
    say_comparisons(term, result);
    say_notes(term, "  Note:", &result->recording.notes);
    say_notes(term, "  Note:", &result->notes);
    say_labelled(term, "  Accept:", result->accept);
    if (term->report->results.count == 1)
        say_locks(term, &result->recording);
}

static void say_failure(const struct terminal *term, const struct plim_result *result)
{
    const struct plim_recording *recording = &result->recording;
    say_heading(term, result);
    say_sentence(term, plim_reason(result));
    say_sentence(term, plim_phrase_limit(result).text);
    say_comparisons(term, result);
    say_unsteady_series(term, result);
    say_sites(term, result);
    if (result->verdict == PLIM_INCONCLUSIVE ||
        (result->sites.count > 0 && plim_site_only_holds(result, result->sites.items)))
        say_holders(term, recording);
    say_stall(term, result);
    say_locks(term, recording);
    say_memory_errors(term, recording);
    if (result->verdict != PLIM_ERROR)
        end_line(term);
    const struct plim_site *site = plim_main_site(result);
    if (site != NULL)
        say_sentence(
            term, plim_phrase_explained(result, plim_result_judgement(result, site->series)).text);
    say_notes(term, "  Note:", &recording->notes);
    say_notes(term, "  Note:", &result->notes);
    say_labelled(term, "  Next:", plim_advice(result));
    say_labelled(term, "  Reproduce:", recording->reproduce);
    say_labelled(term, "  Accept:", result->accept);
}

char *plim_describe_result(const struct plim_report *report, const struct plim_result *result)
{
    struct plim_text text;
    const struct terminal term = {.out = plim_text_begin(&text), .report = report};
    if (result->verdict == PLIM_STEADY)
        say_pass(&term, result);
    else
        say_failure(&term, result);
    return plim_text_end(&text);
}

static bool wants_colour(FILE *out)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(fileno(out)) && (no_colour == NULL || no_colour[0] == '\0') &&
           !plim_text_equal(getenv("TERM"), "dumb");
}

void plim_write_terminal(FILE *out, const struct plim_report *report)
{
    const struct terminal term = {.out = out, .colour = wants_colour(out), .report = report};
    size_t shown = 0;
    PLIM_VEC_EACH(const struct plim_result, result, &report->results) {
        if (result->verdict == PLIM_STEADY) {
            say_pass(&term, result);
            shown++;
        }
    }
    PLIM_VEC_EACH(const struct plim_result, result, &report->results) {
        if (result->verdict == PLIM_STEADY)
            continue;
        if (shown++ > 0)
            end_line(&term);
        say_failure(&term, result);
    }
    if (shown > 0)
        end_line(&term);
    say_notes(&term, "Note:", &report->notes);
    const enum plim_status status = plim_report_status(report);
    say(&term, style_of(status), "%s:", plim_outcome(status));
    say(&term, PLAIN, " %s", plim_phrase_tally(report).text);
    if (report->run != 0)
        say(&term, FAINT, " (run %jd)", (intmax_t)report->run);
    end_line(&term);
}
