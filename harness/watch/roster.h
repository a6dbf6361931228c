/* All the processes of the program: those that connect, and those that /proc shows and do not. */
#ifndef PLIM_WATCH_ROSTER_H
#define PLIM_WATCH_ROSTER_H

#include "harness/watch/subject.h"

/* Set `options`, `keeper` and `listener`, and leave the rest zero. It must then stay where it is.
 */
struct plim_roster {
    struct plim_subject_options options;
    pid_t keeper;
    struct plim_listener listener;

    PLIM_VEC(struct plim_subject *) subjects;
    uint64_t round;     /* the owner advances it */
    size_t short_lived; /* how many were seen and have been dropped */
    char *first_cause;  /* a sentence on the first process that could not be measured, or NULL */
    char *crash;        /* a sentence on the first measured process that crashed, or NULL */
    double census_due;
};

#define PLIM_ROSTER_EACH(subject, roster)                                                         \
    for (struct plim_subject *subject = NULL, **at_ = (roster)->subjects.items;                   \
         (size_t)(at_ - (roster)->subjects.items) < (roster)->subjects.count && (subject = *at_); \
         at_++)

/* Takes in those that have connected. */
void plim_roster_admit(struct plim_roster *roster);

/*
 * Looks at who is there, gives those that have not connected a moment to, and forgets the ended
 * that can never count as long-lived. Unless it is `urgent`, it keeps to a tenth of the time.
 */
void plim_roster_census(struct plim_roster *roster, bool urgent);

/* Waits a moment for a living subject to connect, and tells whether it is linked. */
bool plim_roster_await(struct plim_roster *roster, struct plim_subject *subject);

/* Whether a subject has been there for enough of the run to be judged, or to be missed. */
bool plim_roster_is_long_lived(const struct plim_roster *roster,
                               const struct plim_subject *subject);

/* Brings `first_cause` up to date. */
void plim_roster_note_causes(struct plim_roster *roster);

/* Stops listening and closes every connection, which lets a marking thread go on. */
void plim_roster_hang_up(struct plim_roster *roster);
void plim_roster_fini(struct plim_roster *roster);

#endif
