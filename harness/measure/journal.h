/*
 * Keeps the recordings of a long run as they grow, so that a kill, a crash or a full disk loses
 * nothing that was committed. It knows recordings only, not where they come from. A command gets
 * one from plim_records_journal(), and ends as usual, with plim_cli_finish().
 */
#ifndef PLIM_MEASURE_JOURNAL_H
#define PLIM_MEASURE_JOURNAL_H

#include "harness/config/config.h"
#include "harness/runs/store/store.h"

struct plim_journal;

enum {
    PLIM_JOURNAL_POINT_LIMIT = 2048 /* of each series */
};

/* What it points to must outlive the journal. */
struct plim_journal_options {
    struct plim_store *store; /* NULL to keep nothing, and do the rest */
    const struct plim_config *config;
    const char *metrics_path;                /* a Prometheus textfile to keep current, or NULL */
    void (*show_progress)(const char *line); /* or NULL; one call at a time */
    void (*show_finding)(const struct plim_result *so_far); /* likewise; once for each result */
};

/* Enters the report in the store as an unfinished run, with the results that it has so far. */
int plim_journal_create(const struct plim_journal_options *options, struct plim_report *report,
                        struct plim_origin *origin, struct plim_journal **out,
                        struct plim_error *err);

/*
 * Call it after each sample. It thins the result's series in place, commits what is new, judges
 * the result and shows the verdict so far. Calls that come faster than the disk can follow are
 * committed together, unless `seconds_left` is 0, which marks the end of the recording.
 *
 * `position` tells results apart: 0, 1, 2 ... and a new one may come at any time. `seconds_left` is
 * wall time, or NAN. Different results may be recorded from different threads.
 *
 * After a failure, as of a full disk, every call fails: stop measuring, and finish the command.
 */
int plim_journal_record(struct plim_journal *journal, size_t position, struct plim_result *result,
                        double seconds_left, struct plim_error *err);

/* Writes the final metrics. Reports the failure that ended the journal, if one did. */
int plim_journal_conclude(struct plim_journal *journal, const struct plim_report *report,
                          struct plim_error *err);

void plim_journal_destroy(struct plim_journal *journal);

#endif
