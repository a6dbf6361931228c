#include "harness/watch/roster.h"

#include "harness/judge/trend.h"
#include "harness/util/interrupt.h"
#include "harness/util/process.h"
#include "harness/watch/fitness.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const double connect_seconds = 2;
static const double glance_seconds = 0.01;

enum {
    MOURNING_ROUNDS = 3, /* for which one that has ended is kept, as word of a crash may follow */
    MANY_ROUNDS = 48,    /* enough to judge a process by, if they are also a tenth of the run */
};

static struct plim_subject *find_living(const struct plim_roster *roster,
                                        const struct plim_kin *kin)
{
    PLIM_ROSTER_EACH(subject, roster) {
        if (!subject->ended && plim_kin_same(&subject->kin, kin))
            return subject;
    }
    return NULL;
}

static struct plim_subject *add(struct plim_roster *roster, const struct plim_kin *kin)
{
    struct plim_subject *subject = plim_subject_create(&roster->options, kin, roster->round);
    *PLIM_VEC_PUSH(&roster->subjects) = subject;
    return subject;
}

static void end(struct plim_subject *subject)
{
    plim_subject_hang_up(subject);
    subject->ended = true;
}

static void note_crash(struct plim_roster *roster, const struct plim_greeting_record *news)
{
    char *how = plim_process_describe(news->crash_status);
    PLIM_ROSTER_EACH(subject, roster) {
        if (roster->crash == NULL && subject->kin.pid == news->crashed_pid && subject->samples > 0)
            roster->crash = plim_format("%s %s.", subject->name, how);
    }
    free(how);
}

void plim_roster_admit(struct plim_roster *roster)
{
    struct plim_caller caller;
    while (plim_listener_accept(&roster->listener, roster->keeper, &caller)) {
        if (caller.greeting.crashed_pid != 0) {
            note_crash(roster, &caller.greeting);
            close(caller.fd);
            continue;
        }
        struct plim_subject *subject = find_living(roster, &caller.kin);
        if (subject != NULL && subject->image != 0 && subject->image != caller.greeting.image) {
            end(subject);
            subject = NULL;
        }
        if (subject == NULL)
            subject = add(roster, &caller.kin);
        if (subject->state == PLIM_SUBJECT_UNFIT)
            close(caller.fd);
        else
            plim_subject_connect(subject, &caller);
    }
}

bool plim_roster_await(struct plim_roster *roster, struct plim_subject *subject)
{
    const double deadline = fmin(plim_now() + connect_seconds, roster->options.deadline);
    for (;;) {
        plim_roster_admit(roster);
        if (!subject->ended && !plim_kin_lives(&subject->kin))
            end(subject);
        if (subject->ended || subject->state == PLIM_SUBJECT_UNFIT)
            return false;
        if (subject->state == PLIM_SUBJECT_LINKED)
            return true;
        if (plim_now() >= deadline ||
            plim_wait_readable(roster->listener.fd, plim_now() + glance_seconds) == -EINTR)
            break;
    }
    /* It has probably called exec(). The next census finds whatever it has become. */
    subject->ended = subject->state == PLIM_SUBJECT_CUT_OFF && plim_now() >= deadline;
    return false;
}

static uint64_t rounds_of(const struct plim_subject *subject)
{
    return subject->last_round - subject->first_round + 1;
}

bool plim_roster_is_long_lived(const struct plim_roster *roster, const struct plim_subject *subject)
{
    const bool unmeasured =
        subject->state == PLIM_SUBJECT_STRANGER || subject->state == PLIM_SUBJECT_UNFIT;
    if (roster->options.marks)
        return subject->state == PLIM_SUBJECT_UNFIT || subject->samples >= PLIM_TREND_LEAST_POINTS;
    const uint64_t rounds = unmeasured ? rounds_of(subject) : subject->samples;
    return rounds >= PLIM_TREND_LEAST_POINTS &&
           (rounds * 2 >= roster->round ||
            (rounds >= MANY_ROUNDS && rounds * 10 >= roster->round) ||
            (unmeasured && !subject->ended && subject->cause != NULL));
}

void plim_roster_note_causes(struct plim_roster *roster)
{
    PLIM_ROSTER_EACH(subject, roster) {
        if (subject->cause != NULL && roster->first_cause == NULL)
            roster->first_cause = plim_format("%s %s.", subject->name, subject->cause);
    }
}

static void forget_short_lived(struct plim_roster *roster)
{
    plim_roster_note_causes(roster);
    size_t kept = 0;
    for (size_t i = 0; i < roster->subjects.count; i++) {
        struct plim_subject *subject = roster->subjects.items[i];
        if (subject->ended && roster->round > subject->last_round + MOURNING_ROUNDS &&
            !plim_roster_is_long_lived(roster, subject)) {
            roster->short_lived += subject->samples > 0;
            plim_subject_destroy(subject, NULL);
        } else {
            roster->subjects.items[kept++] = subject;
        }
    }
    roster->subjects.count = kept;
}

/* Under marks a process connects only to mark, so silence is no fault, though its file may be. */
static void question_stranger(struct plim_roster *roster, struct plim_subject *subject)
{
    const char *cause = plim_fitness_of_process(subject->kin.pid);
    if (cause == NULL && !roster->options.marks && !plim_roster_await(roster, subject) &&
        !subject->ended && plim_interrupted() == 0)
        cause = plim_fitness_of_silence(subject->kin.pid);
    subject->cause = plim_strdup(cause);
}

static void note_present(struct plim_roster *roster, const struct plim_kin *kin)
{
    struct plim_subject *subject = find_living(roster, kin);
    if (subject == NULL)
        subject = add(roster, kin);
    subject->last_round = roster->round;
    if (subject->state == PLIM_SUBJECT_STRANGER) {
        free(subject->name);
        subject->name = plim_strdup(kin->name);
        subject->is_wrapper = plim_fitness_is_wrapper(kin->pid);
    }
}

void plim_roster_census(struct plim_roster *roster, bool urgent)
{
    plim_roster_admit(roster);
    const double began = plim_now();
    if (began < roster->census_due && !urgent)
        return;
    const size_t known = roster->subjects.count;
    struct plim_family family = plim_family_of(roster->keeper);
    PLIM_ROSTER_EACH(subject, roster) {
        /* A parent that ends during the scan hides its children from it. */
        if (!subject->ended && !plim_family_has(&family, &subject->kin) &&
            !plim_kin_lives(&subject->kin))
            end(subject);
    }
    PLIM_VEC_EACH(const struct plim_kin, kin, &family)
        note_present(roster, kin);
    free(family.items);
    const double rest = 10 * (plim_now() - began);

    /* Most newcomers are gone by the next time, so only those that are not are waited for. */
    const size_t questioned = urgent ? roster->subjects.count : known;
    for (size_t i = 0; i < questioned; i++) {
        struct plim_subject *subject = roster->subjects.items[i];
        if (subject->state == PLIM_SUBJECT_STRANGER && !subject->ended && subject->cause == NULL)
            question_stranger(roster, subject);
    }
    forget_short_lived(roster);
    roster->census_due = plim_now() + rest;
}

void plim_roster_hang_up(struct plim_roster *roster)
{
    plim_listener_close(&roster->listener);
    PLIM_ROSTER_EACH(subject, roster)
        plim_subject_hang_up(subject);
}

void plim_roster_fini(struct plim_roster *roster)
{
    plim_listener_close(&roster->listener);
    for (size_t i = 0; i < roster->subjects.count; i++)
        plim_subject_destroy(roster->subjects.items[i], NULL);
    free(roster->subjects.items);
    free(roster->first_cause);
    free(roster->crash);
}
