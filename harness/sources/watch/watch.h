/*
 * An unmodified program under the probe. A command goes:
 *
 *     plim_watch_start(&watch, &options);
 *     plim_watch_follow_marks(&watch, ...);
 *         or: plim_watch_await_ready(&watch), and after each round plim_watch_sample(&watch, ...)
 *     plim_watch_finish(&watch, report);
 *
 * Once the run is over, for any cause, the steps before the last do nothing and answer false.
 */
#ifndef PLIM_SOURCES_WATCH_WATCH_H
#define PLIM_SOURCES_WATCH_WATCH_H

#include "harness/measure/journal.h"
#include "harness/sources/watch/process_table.h"
#include "harness/sources/watch/reaper.h"
#include "harness/util/random.h"

enum plim_round_source {
    PLIM_ROUNDS_MARKED,
    PLIM_ROUNDS_DRIVEN,
    PLIM_ROUNDS_TIMED,
};

/* What it points to must outlive the watch. */
struct plim_watch_options {
    const char *const *argv; /* ends at NULL */
    const char *reproduce;
    enum plim_round_source source;
    int stdout_fd;     /* 0 to share ours */
    double timeout;    /* seconds for the whole run; 0 for none */
    double max_memory; /* bytes for each process; 0 for no cap */
    const struct plim_config *config;
    struct plim_journal *journal;
};

struct plim_watch {
    struct plim_watch_options options;
    double deadline;    /* on plim_now() */
    double nominal_ops; /* the owner sets it, if every run does that many */
    struct plim_reaper reaper;
    bool over;

    /* The rest is the watch's own. */
    struct plim_process_table processes;
    double started;
    double load_started;
    struct plim_usage_record usage_before; /* of all processes, when the load began */
    bool listens;
    enum plim_ending ending;
    char *cause;
    struct plim_strings journal_names;
    struct plim_random random;
};

/* The watch must stay where it is until it is finished. */
void plim_watch_start(struct plim_watch *watch, const struct plim_watch_options *options);

/* Waits until the program listens or has gone quiet; under a timer, only until it runs. */
bool plim_watch_await_ready(struct plim_watch *watch);
/* For a driver that has failed at once: whether the program, not listening then, now begins to. */
bool plim_watch_await_listening(struct plim_watch *watch);

/* Samples every process at the end of a round. The last two are estimates, or NAN. */
bool plim_watch_sample(struct plim_watch *watch, struct plim_moment moment, double rounds_left,
                       double seconds_left);
/* Whether more rounds might change a verdict, or with `for_blame` find a line. */
bool plim_watch_wants_longer(struct plim_watch *watch, bool for_blame);

/*
 * Samples at each mark until the program ends, or has done `rounds`, or `seconds` have passed; 0 is
 * no limit. It calls `on_silence` once if no mark comes for a long time.
 */
void plim_watch_follow_marks(struct plim_watch *watch, uint64_t rounds, double seconds,
                             void (*on_silence)(void));

/* Ends the run if a signal, the time limit, the memory cap or the program has. */
bool plim_watch_goes_on(struct plim_watch *watch);
/* The same after a sleep, which whatever ends the run cuts short. */
bool plim_watch_pause(struct plim_watch *watch, double seconds);
/* Ends the run, unless it is over already. The cause is a sentence. */
PLIM_PRINTF(3, 4)
void plim_watch_end(struct plim_watch *watch, enum plim_ending ending, const char *format, ...);

/* Stops the program, adds a judged result for each long-lived process, and releases the watch. */
void plim_watch_finish(struct plim_watch *watch, struct plim_report *report);

#endif
