/* One process of the program, from when it is first seen until it ends or calls exec(). */
#ifndef PLIM_SOURCES_WATCH_SUBJECT_H
#define PLIM_SOURCES_WATCH_SUBJECT_H

#include "harness/sources/watch/listener.h"
#include "harness/sources/watch/tracking.h"

enum plim_subject_state {
    PLIM_SUBJECT_STRANGER, /* seen in /proc, and not heard from */
    PLIM_SUBJECT_UNFIT,    /* it cannot be measured */
    PLIM_SUBJECT_LINKED,
    PLIM_SUBJECT_CUT_OFF, /* its connection is gone; it may make another */
};

/* What all the subjects of a run share. */
struct plim_subject_options {
    const struct plim_config *config;
    bool marks;
    double deadline; /* on plim_now() */
};

struct plim_subject {
    struct plim_client client; /* first, so that its channel leads back here */
    const struct plim_subject_options *options;
    struct plim_process process;
    char *name;
    enum plim_subject_state state;
    bool ended;
    bool is_wrapper;
    char *cause; /* why it is not measured, as a phrase that follows its name; or NULL */

    uint64_t first_round; /* the rounds, or under marks the censuses, in which it was there */
    uint64_t last_round;
    uint64_t samples;
    size_t journal_position; /* plus 1; 0 if it has none */

    /* These are set once it has connected. */
    uint64_t image;
    struct plim_result result;
    struct plim_tracking tracking;
    struct plim_usage_record usage;
    double outside_bytes; /* of its private memory that are not the allocator's */
    struct plim_mark_record marked;
};

struct plim_subject *plim_subject_create(const struct plim_subject_options *options,
                                         const struct plim_process *process, uint64_t round);
/* Moves the result into `result`, unless that is NULL. */
void plim_subject_destroy(struct plim_subject *subject, struct plim_result *result);

/* Takes the caller's descriptor, as the subject's first connection or in place of a lost one. */
void plim_subject_connect(struct plim_subject *subject, const struct plim_caller *caller);
void plim_subject_hang_up(struct plim_subject *subject);

/* Each of these is for a linked subject. On failure it is no longer linked, and `state` says why.
 */

/* Checks that it can be measured; call it before the first sample. */
bool plim_subject_greet(struct plim_subject *subject);
bool plim_subject_sample(struct plim_subject *subject, struct plim_moment moment,
                         double samples_left);
/* Renews `usage` and `outside_bytes`. */
bool plim_subject_read_usage(struct plim_subject *subject);
/* Renews `marked`, with a mark that has come. The process waits for resume(). */
bool plim_subject_read_mark(struct plim_subject *subject);
bool plim_subject_resume(struct plim_subject *subject, uint64_t marks_to_pass);

#endif
