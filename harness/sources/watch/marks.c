/* A run whose rounds the program marks itself. Each process that marks has rounds of its own. */
#include "harness/sources/watch/parts.h"
#include "harness/util/interrupt.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>

static const double census_seconds = 0.5;
static const double silence_seconds = 10;

enum {
    SAMPLES_PER_DOUBLING = 128
};

struct following {
    struct plim_watch *watch;
    uint64_t round_limit;
    double ends_at;
    bool heard;
};

/*
 * A sample takes a millisecond, which a program that marks a million times cannot spare each time.
 * The gaps vary, so that a periodic workload cannot alias into a trend.
 */
static uint64_t marks_to_pass(const struct following *run, uint64_t rounds, double seconds)
{
    const double gap = fmin((double)rounds / SAMPLES_PER_DOUBLING, (double)rounds / seconds);
    const uint64_t passed =
        gap >= 1 ? (uint64_t)(gap * 2 * plim_random_unit(&run->watch->random)) : 0;
    if (run->round_limit == 0)
        return passed;
    if (rounds >= run->round_limit)
        return UINT64_MAX;
    return rounds + passed < run->round_limit ? passed : run->round_limit - rounds - 1;
}

static void take_mark(struct following *run, struct plim_subject *subject)
{
    if (!plim_subject_read_mark(subject))
        return;
    run->heard = true;
    const double now = plim_now();
    const double seconds = now - run->watch->started;
    const uint64_t rounds = subject->marked.rounds;
    const double rounds_left = run->round_limit > 0 ? (double)(run->round_limit - rounds) : NAN;
    const double seconds_left = fmin(isinf(run->ends_at) ? NAN : fmax(run->ends_at - now, 0),
                                     rounds_left * seconds / (double)rounds);
    const struct plim_moment moment = {PLIM_PHASE_LOAD, (double)subject->marked.ops, seconds};
    if (plim_subject_sample(subject, moment, rounds_left) &&
        plim_subject_resume(subject, marks_to_pass(run, rounds, seconds)))
        plim_watch_record(run->watch, subject, seconds_left);
}

static bool all_have_done(const struct following *run)
{
    bool any = false;
    PLIM_SUBJECTS_EACH(subject, &run->watch->processes) {
        const bool done = subject->marked.rounds >= run->round_limit;
        if (!done && subject->state == PLIM_SUBJECT_LINKED)
            return false;
        any |= done;
    }
    return any && run->round_limit > 0;
}

static void take_marks_until(struct following *run, double until)
{
    struct plim_watch *watch = run->watch;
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
    for (size_t i = 0; i < count && !watch->over; i++) {
        if (fds[i].revents != 0)
            take_mark(run, subjects[i]);
    }
    if (fds[count].revents != 0)
        plim_process_table_admit(&watch->processes);
    if (fds[count + 1].revents != 0)
        plim_watch_pause(watch, 0);
    free(fds);
}

void plim_watch_follow_marks(struct plim_watch *watch, uint64_t rounds, double seconds,
                             void (*on_silence)(void))
{
    struct following run = {watch, rounds, seconds > 0 ? watch->started + seconds : INFINITY,
                            false};
    double census_at = watch->started + census_seconds;
    while (plim_watch_goes_on(watch) && plim_now() < run.ends_at && !all_have_done(&run)) {
        take_marks_until(&run, fmin(census_at, fmin(run.ends_at, watch->deadline)));
        if (plim_now() >= census_at) {
            watch->processes.round++;
            plim_process_table_census(&watch->processes, false);
            census_at = plim_now() + census_seconds;
        }
        if (!run.heard && on_silence != NULL && plim_now() > watch->started + silence_seconds) {
            on_silence();
            on_silence = NULL;
        }
    }
}
