#include "harness/measure/journal.h"

#include "harness/judge/judge.h"
#include "harness/measure/progress.h"
#include "harness/runs/store/draft.h"
#include "harness/util/interrupt.h"
#include "harness/util/outfile.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Committing and judging each rest for this many times as long as they took. */
static const double rest_factor = 20;
static const double longest_commit_rest_seconds = 1;
static const double metrics_interval_seconds = 0.5;

/* Only the thread that records the result uses it. */
struct slot {
    struct plim_draft draft;
    double commit_due;
    double judgement_due;
    bool announced; /* its finding was shown */
};

struct plim_journal {
    struct plim_journal_options options;

    pthread_mutex_t lock; /* guards the store, and all below */
    PLIM_VEC(struct slot *) slots;
    struct plim_progress progress;
    double metrics_due;
    int failure;
    struct plim_error error;
};

int plim_journal_create(const struct plim_journal_options *options, struct plim_report *report,
                        struct plim_origin *origin, struct plim_journal **out,
                        struct plim_error *err)
{
    int rc = options->metrics_path != NULL ? plim_outfile_check(options->metrics_path, err) : 0;
    if (rc < 0)
        return plim_error_wrap(err, rc, "--metrics");
    origin->finished = false;
    rc = options->store != NULL ? plim_store_save(options->store, report, origin, err) : 0;
    if (rc < 0)
        return rc;

    struct plim_journal *journal = plim_calloc(1, sizeof *journal);
    journal->options = *options;
    pthread_mutex_init(&journal->lock, NULL);
    plim_progress_init(&journal->progress, report);
    *out = journal;
    return 0;
}

static struct slot *slot_at(struct plim_journal *journal, size_t position)
{
    pthread_mutex_lock(&journal->lock);
    while (journal->slots.count <= position) {
        struct slot *slot = plim_calloc(1, sizeof *slot);
        slot->draft.run = journal->progress.report.run;
        slot->draft.result = (int64_t)journal->slots.count;
        *PLIM_VEC_PUSH(&journal->slots) = slot;
    }
    struct slot *slot = journal->slots.items[position];
    pthread_mutex_unlock(&journal->lock);
    return slot;
}

static void judge_if_due(struct slot *slot, struct plim_result *result,
                         const struct plim_config *config, bool last)
{
    const double began = plim_now();
    if (began < slot->judgement_due && !last)
        return;
    plim_judge(result, config);
    slot->judgement_due = plim_now() + rest_factor * (plim_now() - began);
}

static void commit(struct plim_journal *journal, struct slot *slot,
                   const struct plim_result *result)
{
    const double began = plim_now();
    if (journal->failure == 0 && journal->options.store != NULL) {
        /* Whoever reads an unfinished run judges it afresh, so its recording is all that counts. */
        const struct plim_result unjudged = {
            .recording = result->recording, .verdict = PLIM_INCONCLUSIVE, .seconds_to_limit = NAN};
        journal->failure =
            plim_draft_commit(&slot->draft, journal->options.store, &unjudged, &journal->error);
    }
    const double rest = rest_factor * (plim_now() - began) * (double)journal->slots.count;
    slot->commit_due = plim_now() + fmin(rest, longest_commit_rest_seconds);
}

/* It follows the commit, so what people are told is never ahead of what is safe. */
static void announce(struct plim_journal *journal, bool last)
{
    if (journal->options.show_progress != NULL) {
        char *line = plim_progress_line(&journal->progress);
        journal->options.show_progress(line);
        free(line);
    }
    if (journal->options.metrics_path != NULL && (last || plim_now() >= journal->metrics_due)) {
        /* A folder that is away for a moment must not end a long run. The last write reports. */
        struct plim_error ignored;
        plim_metrics_write(journal->options.metrics_path, &journal->progress.report, &ignored);
        journal->metrics_due = plim_now() + metrics_interval_seconds;
    }
}

/* The run goes on in case the growth levels off, but nobody should have to wait to hear of it. */
static void announce_finding(const struct plim_journal *journal, struct slot *slot,
                             const struct plim_result *result)
{
    if (slot->announced || result->verdict != PLIM_GROWING ||
        journal->options.show_finding == NULL ||
        (result->sites.count == 0 && result->recording.profiles.count > 0))
        return;
    slot->announced = true;
    journal->options.show_finding(result);
}

int plim_journal_record(struct plim_journal *journal, size_t position, struct plim_result *result,
                        double seconds_left, struct plim_error *err)
{
    PLIM_VEC_EACH(struct plim_series, series, &result->recording.series)
        plim_points_thin(&series->points, PLIM_JOURNAL_POINT_LIMIT);
    struct slot *slot = slot_at(journal, position);
    const bool last = seconds_left == 0;
    const bool due = last || plim_now() >= slot->commit_due;
    if (due)
        judge_if_due(slot, result, journal->options.config, last);

    pthread_mutex_lock(&journal->lock);
    if (due)
        commit(journal, slot, result);
    if (due && journal->failure == 0) {
        plim_progress_update(&journal->progress, position, result, seconds_left);
        announce(journal, last);
        if (!last)
            announce_finding(journal, slot, result);
    }
    const int rc = journal->failure;
    if (rc < 0)
        *err = journal->error;
    pthread_mutex_unlock(&journal->lock);
    return rc;
}

int plim_journal_conclude(struct plim_journal *journal, const struct plim_report *report,
                          struct plim_error *err)
{
    const char *path = journal->options.metrics_path;
    const int rc = path != NULL ? plim_metrics_write(path, report, err) : 0;
    if (journal->failure == 0)
        return rc;
    *err = journal->error;
    return journal->failure;
}

void plim_journal_destroy(struct plim_journal *journal)
{
    if (journal == NULL)
        return;
    for (size_t i = 0; i < journal->slots.count; i++) {
        plim_draft_fini(&journal->slots.items[i]->draft);
        free(journal->slots.items[i]);
    }
    free(journal->slots.items);
    plim_progress_fini(&journal->progress);
    pthread_mutex_destroy(&journal->lock);
    free(journal);
}
