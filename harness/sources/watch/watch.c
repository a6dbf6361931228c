#include "harness/sources/watch/watch.h"

#include "harness/judge/judge.h"
#include "harness/judge/trend/trend.h"
#include "harness/probe_client/preload.h"
#include "harness/sources/watch/fitness.h"
#include "harness/sources/watch/parts.h"
#include "harness/util/child.h"
#include "harness/util/interrupt.h"
#include "harness/util/text.h"
#include "harness/util/units.h"

#include <math.h>
#include <stdlib.h>

void plim_watch_end(struct plim_watch *watch, enum plim_ending ending, const char *format, ...)
{
    if (watch->over)
        return;
    va_list args;
    va_start(args, format);
    watch->cause = plim_vformat(format, args);
    va_end(args);
    watch->ending = ending;
    watch->over = true;
}

static int launch(struct plim_watch *watch, struct plim_error *err)
{
    const struct plim_watch_options *options = &watch->options;
    struct plim_strings env = {0};
    int rc = plim_listener_open(&watch->processes.listener, err);
    if (rc == 0)
        rc = plim_preload_environment(&env, err);
    if (rc == 0) {
        const bool marks = options->source == PLIM_ROUNDS_MARKED;
        *PLIM_VEC_PUSH(&env) = plim_listener_setting(&watch->processes.listener,
                                                     marks ? PLIM_MODE_MARKS : PLIM_MODE_THREAD);
        *PLIM_VEC_PUSH(&env) = NULL;
        const struct plim_reaper_options program = {options->argv, (const char *const *)env.items,
                                                    options->stdout_fd, options->max_memory};
        rc = plim_reaper_start(&watch->reaper, &program, err);
    }
    watch->processes.reaper = watch->reaper.pid;
    plim_strings_fini(&env);
    return rc;
}

void plim_watch_start(struct plim_watch *watch, const struct plim_watch_options *options)
{
    const double now = plim_now();
    const double deadline = options->timeout > 0 ? now + options->timeout : INFINITY;
    *watch = (struct plim_watch){
        .options = *options,
        .deadline = deadline,
        .nominal_ops = NAN,
        .reaper = {.news_fd = -1},
        .processes = {.options = {options->config, options->source == PLIM_ROUNDS_MARKED, deadline},
                      .listener = {.fd = -1}},
        .started = now,
    };
    const char *unfit = plim_fitness_of_command(options->argv[0]);
    struct plim_error err;
    if (unfit != NULL)
        plim_watch_end(watch, PLIM_ENDING_FAILED, "%s %s.", options->argv[0], unfit);
    else if (launch(watch, &err) < 0)
        plim_watch_end(watch, PLIM_ENDING_FAILED, "The program was not started: %s.", err.message);
}

static void end_at_cap(struct plim_watch *watch)
{
    plim_watch_end(watch, PLIM_ENDING_MEMORY_CAP,
                   "The program passed --max-memory %s, and was stopped.",
                   plim_show_bytes(watch->options.max_memory).text);
}

static void end_with_program(struct plim_watch *watch)
{
    const struct plim_reaper_news *news = watch->reaper.news;
    /* A daemon's first process exits with 0, and the one that matters is the last. */
    const int status = news->program_status != 0 ? news->program_status : news->last_status;
    char *how = plim_child_describe(status);
    if (news->start_errno != 0)
        plim_watch_end(watch, PLIM_ENDING_FAILED, "'%s' cannot be started: %s.",
                       watch->options.argv[0], strerror(news->start_errno));
    else if (watch->options.source == PLIM_ROUNDS_MARKED)
        plim_watch_end(watch, status != 0 ? PLIM_ENDING_FAILED : PLIM_ENDING_COMPLETE,
                       "The program %s.", how);
    else
        plim_watch_end(watch, status != 0 ? PLIM_ENDING_FAILED : PLIM_ENDING_CUT_SHORT,
                       "The program %s after %s round%s.", how,
                       plim_show_number((double)watch->processes.round).text,
                       watch->processes.round == 1 ? "" : "s");
    free(how);
}

bool plim_watch_goes_on(struct plim_watch *watch)
{
    if (watch->over)
        return false;
    /* Ctrl-C reaches the program too, and an end that it caused must not count as a crash. */
    const struct plim_reaper_news *news = watch->reaper.news;
    const bool ended = news->all_ended || news->program_status != 0;
    if (plim_interrupted() != 0)
        plim_watch_end(watch, PLIM_ENDING_CUT_SHORT, "SIG%s ended the run.",
                       sigabbrev_np(plim_interrupted()));
    else if (news->over_cap != 0)
        end_at_cap(watch);
    else if (watch->processes.crash != NULL)
        plim_watch_end(watch, PLIM_ENDING_FAILED, "%s", watch->processes.crash);
    else if (ended)
        end_with_program(watch);
    else if (plim_now() >= watch->deadline)
        plim_watch_end(watch, PLIM_ENDING_FAILED, "The run did not finish within --timeout %s.",
                       plim_show_duration(watch->options.timeout).text);
    return !watch->over;
}

bool plim_watch_pause(struct plim_watch *watch, double seconds)
{
    if (plim_watch_goes_on(watch) &&
        plim_wait_readable(watch->reaper.news_fd, fmin(plim_now() + seconds, watch->deadline)) ==
            0 &&
        plim_watch_goes_on(watch))
        plim_watch_end(watch, PLIM_ENDING_FAILED, "The process that keeps the program was killed.");
    return plim_watch_goes_on(watch);
}

static bool is_among(const struct plim_strings *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (plim_text_equal(names->items[i], name))
            return true;
    }
    return false;
}

void plim_watch_label(const struct plim_watch *watch, struct plim_subject *subject,
                      struct plim_strings *given)
{
    char *name = plim_strdup(subject->name);
    for (unsigned number = 2; is_among(given, name); number++) {
        free(name);
        name = plim_format("%s#%u", subject->name, number);
    }
    plim_strings_add(given, "%s", name);
    struct plim_recording *recording = &subject->result.recording;
    free(recording->name);
    recording->name = name;
    free(recording->reproduce);
    recording->reproduce = plim_strdup(watch->options.reproduce);
    recording->memory_limit = watch->options.max_memory > 0 ? watch->options.max_memory : NAN;
}

/* Those that come later must first show that they stay, or a busy server would fill the journal. */
static bool deserves_journal(const struct plim_watch *watch, const struct plim_subject *subject)
{
    if (watch->options.source == PLIM_ROUNDS_MARKED)
        return watch->journal_names.count == 0 || subject->samples >= PLIM_TREND_LEAST_POINTS;
    return subject->first_round <= 1 ||
           plim_process_table_is_long_lived(&watch->processes, subject);
}

void plim_watch_record(struct plim_watch *watch, struct plim_subject *subject, double seconds_left)
{
    if (subject->journal_position == 0 && deserves_journal(watch, subject)) {
        plim_watch_label(watch, subject, &watch->journal_names);
        subject->journal_position = watch->journal_names.count;
    }
    struct plim_error err;
    if (subject->journal_position != 0 &&
        plim_journal_record(watch->options.journal, subject->journal_position - 1, &subject->result,
                            seconds_left, &err) < 0)
        plim_watch_end(watch, PLIM_ENDING_CUT_SHORT, "The samples could not be kept.");

    /* The reaper sees RSS alone, and a heap need not be resident. */
    const double cap = watch->options.max_memory;
    if (cap > 0 && (double)subject->client.totals.heap_bytes > cap) {
        watch->reaper.news->over_cap = subject->process.pid;
        end_at_cap(watch);
    }
}

/* A program that closes all its descriptors cuts the probe off, which then connects again. */
static void sample_subject(struct plim_watch *watch, struct plim_subject *subject,
                           struct plim_moment moment, double rounds_left, double seconds_left)
{
    const uint64_t before = subject->samples;
    for (unsigned tries = 0; tries < 3 && subject->samples == before; tries++) {
        if (subject->state == PLIM_SUBJECT_CUT_OFF && !subject->ended)
            plim_process_table_await(&watch->processes, subject);
        if (subject->state == PLIM_SUBJECT_LINKED)
            plim_subject_sample(subject, moment, rounds_left);
    }
    if (subject->samples > before)
        plim_watch_record(watch, subject, seconds_left);
}

bool plim_watch_sample(struct plim_watch *watch, struct plim_moment moment, double rounds_left,
                       double seconds_left)
{
    if (!plim_watch_goes_on(watch))
        return false;
    struct plim_process_table *processes = &watch->processes;
    processes->round++;
    plim_process_table_census(processes, rounds_left < 1);
    for (size_t i = 0; i < processes->subjects.count && plim_interrupted() == 0; i++)
        sample_subject(watch, processes->subjects.items[i], moment, rounds_left, seconds_left);
    return plim_watch_goes_on(watch);
}

bool plim_watch_wants_longer(struct plim_watch *watch, bool for_blame)
{
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (subject->state != PLIM_SUBJECT_LINKED ||
            !plim_process_table_is_long_lived(&watch->processes, subject))
            continue;
        plim_judge(&subject->result, watch->options.config);
        if (plim_judge_wants_longer(&subject->result) ||
            (for_blame && plim_tracking_is_searching(&subject->tracking)))
            return true;
    }
    return false;
}
