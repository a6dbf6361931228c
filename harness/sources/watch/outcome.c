/* From the subjects to the results. Whatever was not really seen is an error, and never a pass. */
#include "harness/judge/judge.h"
#include "harness/judge/trend/trend.h"
#include "harness/sources/watch/parts.h"
#include "harness/util/child.h"
#include "harness/util/interrupt.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <math.h>
#include <stdlib.h>

/* Memory is plainly not in malloc if this much is outside it, and so many times the heap. */
static const double least_outside_bytes = 16 << 20;
static const double outside_factor = 4;
static const double notable_outside_bytes = 2 << 20;

static int by_birth(const void *left, const void *right)
{
    const struct plim_subject *a = *(struct plim_subject *const *)left;
    const struct plim_subject *b = *(struct plim_subject *const *)right;
    if (a->process.born != b->process.born)
        return a->process.born < b->process.born ? -1 : 1;
    if (a->process.pid != b->process.pid)
        return a->process.pid < b->process.pid ? -1 : 1;
    return (a->image > b->image) - (a->image < b->image);
}

static void end_unmeasured(struct plim_subject *subject)
{
    plim_recording_end(&subject->result.recording, PLIM_ENDING_FAILED, "%s %s.", subject->name,
                       subject->cause != NULL ? subject->cause : "never connected to plimsoll");
}

static void set_ending(const struct plim_watch *watch, struct plim_subject *subject)
{
    struct plim_recording *recording = &subject->result.recording;
    const bool interrupted = plim_interrupted() != 0;
    const int status =
        interrupted ? 0 : plim_reaper_status_of(&watch->reaper, subject->process.pid);
    const bool capped = watch->ending == PLIM_ENDING_MEMORY_CAP;
    if (subject->state == PLIM_SUBJECT_STRANGER || subject->state == PLIM_SUBJECT_UNFIT) {
        end_unmeasured(subject);
    } else if (status != 0 && watch->ending != PLIM_ENDING_FAILED) {
        char *how = plim_child_describe(status);
        plim_recording_end(recording, PLIM_ENDING_FAILED, "%s %s.", subject->name, how);
        free(how);
    } else if (capped && watch->reaper.news->over_cap != subject->process.pid) {
        plim_recording_end(recording, PLIM_ENDING_CUT_SHORT, "%s", watch->cause);
    } else if (watch->ending != PLIM_ENDING_COMPLETE) {
        plim_recording_end(recording, watch->ending, "%s", watch->cause);
    } else if (subject->ended && watch->options.source != PLIM_ROUNDS_MARKED) {
        plim_recording_end(recording, PLIM_ENDING_CUT_SHORT,
                           "It ended, or became another program, after %s of the %s rounds.",
                           plim_show_number((double)subject->samples).text,
                           plim_show_number((double)watch->processes.round).text);
    } else {
        recording->nominal_ops = watch->nominal_ops;
    }
}

static void weigh_memory_outside_malloc(struct plim_subject *subject)
{
    struct plim_recording *recording = &subject->result.recording;
    const double heap = (double)subject->client.totals.heap_bytes;
    if (subject->outside_bytes < fmax(least_outside_bytes, outside_factor * heap)) {
        if (subject->outside_bytes > fmax(notable_outside_bytes, heap))
            plim_recording_note(recording,
                                "It holds %s outside malloc and %s in it. If that is a pool, a "
                                "leak there shows only once the pool grows.",
                                plim_show_bytes(subject->outside_bytes).text,
                                plim_show_bytes(heap).text);
        return;
    }
    plim_recording_end(
        recording, PLIM_ENDING_FAILED,
        "%s holds %s outside malloc and only %s in it, so a leak would not show; have it use "
        "malloc (as PYTHONMALLOC=malloc does), or judge its own figures with 'plimsoll analyze'.",
        subject->name, plim_show_bytes(subject->outside_bytes).text, plim_show_bytes(heap).text);
}

static bool finds_nothing(const struct plim_watch *watch, struct plim_subject *subject)
{
    plim_judge(&subject->result, watch->options.config);
    return subject->result.verdict <= PLIM_INCONCLUSIVE;
}

/* Why a run without a finding has shown nothing; or NULL. It may talk to the processes. */
static char *find_blindness(struct plim_watch *watch)
{
    size_t steady = 0;
    size_t wrappers = 0;
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (!plim_process_table_is_long_lived(&watch->processes, subject))
            continue;
        if (subject->samples == 0 || !finds_nothing(watch, subject))
            return NULL;
        steady++;
        wrappers += subject->is_wrapper;
    }
    if (steady == 0)
        return NULL;
    if (wrappers < steady)
        return plim_strdup(plim_load_missing(watch));
    const char *cause = watch->processes.first_cause;
    return plim_format("Only shells and their helpers lived long enough to be judged; watch the "
                       "program that does the work, and keep it running.%s%s",
                       cause != NULL ? " " : "", cause != NULL ? cause : "");
}

static char *why_nothing_was_judged(const struct plim_watch *watch)
{
    const struct plim_process_table *processes = &watch->processes;
    const char *ending = watch->cause != NULL ? watch->cause : "";
    const char *space = watch->cause != NULL ? " " : "";
    bool sampled = processes->short_lived > 0;
    PLIM_SUBJECTS_EACH(subject, processes)
        sampled |= subject->samples > 0;
    if (processes->first_cause != NULL)
        return plim_format("%s%s%s", processes->first_cause, space, ending);
    if (watch->ending == PLIM_ENDING_FAILED)
        return plim_strdup(ending);
    if (watch->options.source == PLIM_ROUNDS_MARKED && !sampled)
        return plim_format("%s%sNo round was marked: say where rounds end with --drive, --every "
                           "or plim_mark_round().",
                           ending, space);
    return plim_format("%s%sNo process lasted for enough rounds: a verdict takes at least %d%s.",
                       ending, space, PLIM_TREND_LEAST_POINTS,
                       watch->options.source == PLIM_ROUNDS_MARKED ? "" : ", and half of the run");
}

static void add_failure(const struct plim_watch *watch, struct plim_report *report, char *cause)
{
    struct plim_result *result =
        plim_report_add(report, plim_text_basename(watch->options.argv[0]));
    result->recording.reproduce = plim_strdup(watch->options.reproduce);
    plim_recording_end(&result->recording, PLIM_ENDING_FAILED, "%s", cause);
    plim_judge(result, watch->options.config);
    free(cause);
}

static void add_result(struct plim_watch *watch, struct plim_subject *subject,
                       const char *blindness, struct plim_report *report)
{
    struct plim_recording *recording = &subject->result.recording;
    recording->wall_seconds = plim_now() - watch->started;
    set_ending(watch, subject);
    struct plim_error ignored; /* the journal reports it when the command finishes */
    if (subject->journal_position != 0)
        plim_journal_record(watch->options.journal, subject->journal_position - 1, &subject->result,
                            0, &ignored);
    if (finds_nothing(watch, subject)) {
        if (blindness != NULL)
            plim_recording_end(recording, PLIM_ENDING_FAILED, "%s", blindness);
        weigh_memory_outside_malloc(subject);
    }
    struct plim_result *result = PLIM_VEC_PUSH(&report->results);
    plim_subject_destroy(subject, result);
    plim_judge(result, watch->options.config);
}

struct tally {
    size_t measured;
    size_t unmeasured;
    size_t short_lived;
    size_t silent; /* under marks */
};

static void note_tally(const struct tally *tally, struct plim_report *report)
{
    struct plim_text text;
    FILE *out = plim_text_begin(&text);
    fprintf(out, "%zu %s measured", tally->measured,
            tally->measured == 1 ? "process was" : "processes were");
    if (tally->unmeasured > 0)
        fprintf(out, "; %zu could not be", tally->unmeasured);
    if (tally->short_lived > 0)
        fprintf(out, "; %zu more had too few rounds to be judged", tally->short_lived);
    if (tally->silent > 0)
        fprintf(out, "; %zu more made no marks", tally->silent);
    fputc('.', out);
    *PLIM_VEC_PUSH(&report->notes) = plim_text_end(&text);
}

static void add_results(struct plim_watch *watch, const char *blindness, struct plim_report *report)
{
    struct plim_process_table *processes = &watch->processes;
    struct tally tally = {.short_lived = processes->short_lived};
    struct plim_strings names = {0};
    qsort(processes->subjects.items, processes->subjects.count, sizeof *processes->subjects.items,
          by_birth);
    for (size_t i = 0; i < processes->subjects.count; i++) {
        struct plim_subject *subject = processes->subjects.items[i];
        if (plim_process_table_is_long_lived(processes, subject)) {
            *(subject->samples > 0 ? &tally.measured : &tally.unmeasured) += 1;
            plim_watch_label(watch, subject, &names);
            add_result(watch, subject, blindness, report);
            continue;
        }
        tally.short_lived += subject->samples > 0;
        tally.silent += processes->options.marks && subject->samples == 0 && !subject->is_wrapper &&
                        subject->last_round > subject->first_round;
        plim_subject_destroy(subject, NULL);
    }
    processes->subjects.count = 0;
    plim_strings_fini(&names);
    note_tally(&tally, report);
}

static bool any_is_judged(const struct plim_watch *watch)
{
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (plim_process_table_is_long_lived(&watch->processes, subject))
            return true;
    }
    return false;
}

/* A process that passes the cap before it can be judged is in no result, and must not be lost. */
static bool cap_is_unaccounted(const struct plim_watch *watch)
{
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (subject->process.pid == watch->reaper.news->over_cap &&
            plim_process_table_is_long_lived(&watch->processes, subject))
            return false;
    }
    return true;
}

static void settle_ending(struct plim_watch *watch)
{
    if (watch->ending == PLIM_ENDING_MEMORY_CAP) {
        watch->ending = cap_is_unaccounted(watch) ? PLIM_ENDING_FAILED : watch->ending;
        return;
    }
    /* A crash is behind a failing driver or a wrapper's exit, and is heard of only after them. */
    plim_process_table_admit(&watch->processes);
    if (watch->processes.crash != NULL) {
        free(watch->cause);
        watch->cause = plim_strdup(watch->processes.crash);
        watch->ending = PLIM_ENDING_FAILED;
    }
}

void plim_watch_finish(struct plim_watch *watch, struct plim_report *report)
{
    settle_ending(watch);
    char *blindness = watch->ending != PLIM_ENDING_FAILED ? find_blindness(watch) : NULL;
    plim_process_table_note_causes(&watch->processes);
    plim_process_table_hang_up(&watch->processes);
    plim_reaper_stop(&watch->reaper);
    if (any_is_judged(watch))
        add_results(watch, blindness, report);
    else
        add_failure(watch, report, why_nothing_was_judged(watch));
    free(blindness);
    plim_process_table_fini(&watch->processes);
    plim_reaper_fini(&watch->reaper);
    plim_strings_fini(&watch->journal_names);
    free(watch->cause);
}
