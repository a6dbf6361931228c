/* A run whose rounds the program marks itself. Each process that marks has rounds of its own. */
#include "harness/sources/watch/parts.h"
#include "harness/util/interrupt.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

static const double census_seconds = 0.5;
static const double silence_seconds = 10;
static const double leftover_seconds = 5; /* for what a program leaves behind to begin marking */

enum {
    SAMPLES_PER_DOUBLING = 128
};

/*
 * A sample takes a millisecond, which a program that marks a million times cannot spare each time.
 * The gaps vary, so that a periodic workload cannot alias into a trend, and begin anew with a test.
 */
static uint64_t marks_to_pass(struct plim_schedule *schedule, const struct plim_subject *subject,
                              double seconds)
{
    const uint64_t rounds = subject->marked.rounds;
    const double in_test = (double)(rounds - subject->markers.first_round);
    const uint64_t limit = (uint64_t)schedule->goal.rounds;
    const double gap = fmin(in_test / SAMPLES_PER_DOUBLING, (double)rounds / seconds);
    const uint64_t passed =
        gap >= 1 ? (uint64_t)(gap * 2 * plim_random_unit(&schedule->random)) : 0;
    if (limit == 0)
        return passed;
    if (rounds >= limit)
        return UINT64_MAX;
    return rounds + passed < limit ? passed : limit - rounds - 1;
}

/* The run has come as far as the slowest process that still marks, or else the fastest. */
static double rounds_done(const struct plim_watch *watch)
{
    double slowest = NAN;
    double fastest = 0;
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (subject->state == PLIM_SUBJECT_LINKED)
            slowest = fmin(slowest, (double)subject->marked.rounds);
        fastest = fmax(fastest, (double)subject->marked.rounds);
    }
    return fmin(slowest, fastest);
}

static void take_mark(struct plim_watch *watch, struct plim_subject *subject)
{
    struct plim_loop *loop = watch->loop;
    if (!plim_subject_read_mark(subject))
        return;
    watch->options.on_silence = NULL;
    watch->daemon_marks = watch->reaper.news->program_succeeded;
    loop->at.rounds = rounds_done(watch);
    const struct plim_moment moment = {PLIM_PHASE_LOAD, (double)subject->marked.ops,
                                       plim_now() - loop->started};
    if (!plim_watch_sample(watch, subject, moment))
        return;
    plim_markers_record(&subject->markers, &subject->client, moment, subject->marked.rounds);
    plim_subject_resume(subject, marks_to_pass(&loop->schedule, subject, moment.seconds));
}

void plim_watch_serve_marks(struct plim_watch *watch, double until,
                            void (*take)(struct plim_watch *watch, struct plim_subject *subject))
{
    const size_t count = watch->processes.subjects.count;
    struct plim_subject *const *subjects = watch->processes.subjects.items;
    struct pollfd *fds = plim_calloc(count + 3, sizeof *fds);
    for (size_t i = 0; i < count; i++) {
        const bool linked = subjects[i]->state == PLIM_SUBJECT_LINKED;
        fds[i] = (struct pollfd){linked ? subjects[i]->client.channel.fd : -1, POLLIN, 0};
    }
    fds[count] = (struct pollfd){watch->processes.listener.fd, POLLIN, 0};
    fds[count + 1] = (struct pollfd){watch->reaper.news_fd, POLLIN, 0};
    fds[count + 2] = (struct pollfd){plim_interrupt_fd(), POLLIN, 0};
    poll(fds, count + 3, (int)ceil(fmax(until - plim_now(), 0) * 1e3));

    for (size_t i = 0; i < count && !watch->loop->over; i++) {
        if (fds[i].revents != 0)
            take(watch, subjects[i]);
    }
    if (fds[count].revents != 0)
        plim_process_table_admit(&watch->processes);
    if (fds[count + 1].revents != 0)
        plim_watch_pause(watch, 0);
    free(fds);
}

/* Helpers that a test fails to stop may never end. A daemon's workers may come at any time. */
static bool only_leftovers_live(const struct plim_watch *watch)
{
    bool any_judged = false;
    PLIM_SUBJECTS_EACH(subject, &watch->processes) {
        if (subject->target.samples > 0 && !subject->ended)
            return false;
        any_judged |= subject->target.samples > 0 &&
                      plim_process_table_is_long_lived(&watch->processes, subject);
    }
    return any_judged && watch->reaper.news->program_succeeded && !watch->daemon_marks;
}

void plim_watch_take_marks(struct plim_watch *watch)
{
    struct plim_loop *loop = watch->loop;
    const double census_at = fmax(watch->census_at, loop->started) + census_seconds;
    plim_watch_serve_marks(
        watch, fmin(census_at, fmin(plim_schedule_due(&loop->schedule), loop->deadline)),
        take_mark);
    if (plim_now() >= census_at) {
        watch->processes.round++;
        plim_process_table_census(&watch->processes, false);
        watch->census_at = plim_now();
        if (!only_leftovers_live(watch))
            watch->marking_at = watch->census_at;
        else if (watch->census_at > watch->marking_at + leftover_seconds)
            plim_loop_end(loop, PLIM_ENDING_COMPLETE, "The program exited with status 0.");
    }
    loop->at.rounds = rounds_done(watch);
    if (watch->options.on_silence != NULL && plim_now() > loop->started + silence_seconds) {
        watch->options.on_silence();
        watch->options.on_silence = NULL;
    }
}
