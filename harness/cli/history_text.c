#include "harness/cli/history_output.h"

#include "harness/util/text.h"
#include "reports/sparkline.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    STEPS_SHOWN = 5, /* the newest; the JSON has them all */
    COMMIT_DIGITS = 10,
};

/* "1a2b3c4d5e (run 12, 2025-01-31)" */
static struct plim_phrase phrase_point(const struct plim_history_point *point)
{
    char date[16] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){point->started}, &parts) != NULL)
        strftime(date, sizeof date, "%F", &parts);
    if (point->commit == NULL)
        return plim_phrase("run %lld (%s)", (long long)point->run, date);
    return plim_phrase("%.*s%s (run %lld, %s)", COMMIT_DIGITS, point->commit,
                       plim_text_ends_with(point->commit, "-dirty") ? "-dirty" : "",
                       (long long)point->run, date);
}

/* "+32 KiB (+50.0%)" */
static struct plim_phrase phrase_move(enum plim_unit unit, double from, double change)
{
    if (from == 0)
        return plim_phrase_change(unit, change);
    return plim_phrase("%s (%+.1f%%)", plim_phrase_change(unit, change).text,
                       100 * change / fabs(from));
}

static void write_overview(FILE *out, const struct plim_history *history)
{
    struct plim_series series = {.unit = history->unit, .before = NAN, .at_rest = NAN};
    for (size_t i = 0; i < history->points.count; i++)
        *PLIM_VEC_PUSH(&series.points) =
            (struct plim_point){(double)i, NAN, history->points.items[i].value};
    const struct plim_history_point *last = &history->points.items[history->points.count - 1];
    fprintf(out, "  %-26s  %s  %s → %s in %s\n", plim_phrase("%s", history->figure).text,
            plim_sparkline(&series).text,
            plim_phrase_amount(history->unit, history->points.items[0].value).text,
            plim_phrase_amount(history->unit, last->value).text,
            plim_phrase_count((double)history->points.count, "run").text);
    free(series.points.items);
}

static void write_steps(FILE *out, const struct plim_history *history)
{
    size_t left = 0;
    PLIM_VEC_EACH(const struct plim_history_point, point, &history->points)
        left += point->step;
    if (left > STEPS_SHOWN)
        fprintf(out, "      %s\n",
                plim_phrase_count((double)(left - STEPS_SHOWN), "earlier step").text);
    PLIM_VEC_EACH(const struct plim_history_point, point, &history->points) {
        if (point->step && left-- <= STEPS_SHOWN)
            fprintf(
                out, "      step   %s at %s\n",
                phrase_move(history->unit, point[-1].value, point->value - point[-1].value).text,
                phrase_point(point).text);
    }
}

static void write_creep(FILE *out, const struct plim_history *history, struct plim_creep creep)
{
    const struct plim_history_point *from = &history->points.items[creep.from];
    fprintf(out, "      creep  %s over %zu runs, from %s to %s\n",
            phrase_move(history->unit, from->value, creep.rise).text, creep.to - creep.from,
            phrase_point(from).text, phrase_point(&history->points.items[creep.to]).text);
}

void plim_history_write_text(FILE *out, const struct plim_history_tracks *tracks)
{
    PLIM_VEC_EACH(const struct plim_history_track, track, tracks) {
        const bool first = track == tracks->items;
        if (first || strcmp(track->name, track[-1].name) != 0 ||
            strcmp(track->terms, track[-1].terms) != 0)
            fprintf(out, "%s%s\n", first ? "" : "\n",
                    plim_phrase("%s  %s", track->name, track->terms).text);
        write_overview(out, &track->history);
        write_steps(out, &track->history);
        if (track->creep.found)
            write_creep(out, &track->history, track->creep);
    }
}

static const char *or_dash(const char *text)
{
    return text != NULL ? text : "-";
}

void plim_history_write_runs(FILE *out, const struct plim_listing *listing)
{
    fprintf(out, "%5s  %-20s  %-16s  %-12s  %-22s  %s\n", "RUN", "STARTED", "COMMIT", "BRANCH",
            "VERDICTS", "COMMAND");
    PLIM_VEC_EACH(const struct plim_listed_run, run, listing) {
        const struct plim_phrase commit =
            plim_phrase("%.*s%s", COMMIT_DIGITS, or_dash(run->commit), run->dirty ? "-dirty" : "");
        const struct plim_phrase row =
            plim_phrase("%5lld  %-20s  %-16s  %-12s  %-22s  %s", (long long)run->number,
                        plim_phrase_date(run->started).text, commit.text, or_dash(run->branch),
                        or_dash(run->verdicts), or_dash(run->command));
        fprintf(out, "%s\n", row.text);
    }
}
