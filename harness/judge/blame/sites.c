#include "harness/judge/blame/sites.h"

#include "harness/judge/blame/holders.h"
#include "harness/judge/blame/migration.h"
#include "harness/judge/blame/suspects.h"
#include "harness/judge/blame/tables.h"
#include "harness/judge/findings/leads.h"
#include "harness/judge/findings/words.h"
#include "harness/judge/trend/sampled.h"
#include "harness/util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIFFERENCE_SITE_LIMIT = 20 /* a difference names every line that moved: one screen of them */
};

/* And none with under this share of the first, which would read 0%. */
static const double least_difference_share = 0.01;
/* That sampling alone names a line, where no verdict follows from it. */
static const double blame_risk = 0.1;
/* A look covers the run if it lacks only this share of it: its last snapshot may be early. */
static const double uncovered_share = 0.05;
/* A table that doubles is up to a third of a map, and may have no trend of its own. */
static const double table_factor = 1.5;
/* A line whose slope and rate agree within twice their error of 1% is straight. */
static const double straight_factor = 1.02;
/* Sites account for a rate within these factors: the error of a few rates, or of sampling. */
static const double exact_factor = 1.05;
static const double sampled_factor = 1.2;
/*
 * The rates of a short look are rougher. Too much is held to the closer bound, as it blames a cache
 * that is warming up, where too little only looks for longer.
 */
static const double short_look_excess = 1.15;
static const double short_look_factor = 1.25;
/* Of what a burst left behind, the rest is small tables of other lines. */
static const double least_retention_share = 0.8;

static bool is_heap(const struct plim_series *series)
{
    return strcmp(series->name, PLIM_HEAP_BYTES) == 0;
}

static bool within(double value, double wanted, double factor)
{
    return value >= wanted / factor && value <= wanted * factor;
}

static bool covers_run(const struct plim_suspects *suspects, const struct plim_trend *trend)
{
    return suspects->axis == trend->axis &&
           suspects->end >= trend->to - uncovered_share * trend->span;
}

/* Whether much of the growth has no line, though the look went on to the end of the run. */
static bool falls_short(const struct plim_suspects *suspects, const struct plim_trend *trend)
{
    return covers_run(suspects, trend) && suspects->rate < trend->rate / table_factor;
}

/*
 * The share of a series' growth that the suspects account for. Rates suffer from tables that double
 * at odd moments, and slopes over the same stretch from a noisy total, so the nearer one counts.
 */
static double accounted(const struct plim_suspects *suspects, const struct plim_series *series,
                        const struct plim_trend *trend)
{
    if (suspects->axis != trend->axis || !(trend->rate > 0))
        return 1;
    const double by_rate = suspects->rate / trend->rate;
    if (falls_short(suspects, trend))
        return by_rate;
    const double by_slope = suspects->slope / plim_slope_between(&series->points, trend->axis,
                                                                 suspects->middle, suspects->end);
    return by_slope > 0 && fabs(log(by_slope)) < fabs(log(by_rate)) ? by_slope : by_rate;
}

/* Whether the first suspect's blocks are of a size that something else gives up even faster. */
static bool hides_in_class(const struct plim_recording *recording,
                           const struct plim_suspects *suspects)
{
    return suspects->count > 0 && suspects->items[0].block_rate > 0 &&
           plim_leads_shrink(recording, suspects->items[0].rate / suspects->items[0].block_rate);
}

/*
 * Whether lines that grow under a steady total are a leak. Followed exactly, they must match what
 * the size classes did over the whole run. Sampled, or in a class that shrinks, they must grow to
 * its end.
 */
static bool reveals_leak(const struct plim_recording *recording, const struct plim_profile *profile,
                         const struct plim_suspects *suspects, const struct plim_trend *trend)
{
    if (suspects->count == 0)
        return false;
    if (profile->sample_period <= 0 && hides_in_class(recording, suspects))
        return covers_run(suspects, trend);
    if (profile->sample_period <= 0) {
        const double classes = plim_leads_growth(recording);
        return classes > 0 && (within(suspects->rate, classes, table_factor) ||
                               (!profile->uncertain && covers_run(suspects, trend) &&
                                suspects->rate > classes / 2));
    }
    const struct plim_series *series = plim_recording_find(recording, profile->series);
    return series->sample_period > 0 && covers_run(suspects, trend);
}

/* Whether lines with blocks of about the same size have lost much of what the suspects gained. */
static bool may_take_over(const struct plim_recording *recording,
                          const struct plim_profile *profile, const struct plim_suspects *suspects)
{
    const double unlike =
        plim_migration_unlike_loss(&recording->stacks, profile, suspects->items[0].stack);
    return suspects->loss - unlike >= suspects->gain / 2;
}

static void add_sites(struct plim_context *context, struct plim_finding *finding,
                      const struct plim_suspects *suspects, double explained)
{
    double weight = 0;
    PLIM_VEC_EACH(const struct plim_suspect, suspect, suspects)
        weight += suspect->weight;
    finding->judgement.explained = suspects->count > 0 ? fmin(explained, 1) : 0;
    PLIM_VEC_EACH(const struct plim_suspect, suspect, suspects) {
        struct plim_site *site =
            plim_result_add_site(context->result, finding->series->name, suspect->stack);
        site->per_op = suspect->per_op;
        site->per_second = suspect->per_second;
        site->blocks_per_op = suspects->axis == PLIM_AXIS_OPS ? suspect->block_rate : NAN;
        site->amount = suspect->amount;
        site->share = finding->judgement.explained * suspect->weight / weight;
        site->holder = plim_strdup(plim_holders_match(context, finding->series, suspect));
    }
}

/* One snapshot shows no growth, except in a line that holds more than the whole series once did. */
static bool must_have_grown(const struct plim_finding *finding, const struct plim_profile *profile,
                            double amount)
{
    return plim_sampled_exceeds(finding->trend.level, amount, profile->sample_period, blame_risk);
}

static void add_difference(struct plim_context *context, struct plim_finding *finding,
                           const struct plim_profile *profile, const struct plim_snapshot *from,
                           const struct plim_snapshot *to)
{
    struct plim_suspects suspects =
        plim_suspects_by_difference(profile, &context->recording->stacks, from, to);
    const bool unpaired =
        from == NULL && finding->burst == NULL && finding->trend.course != PLIM_COURSE_TOO_SHORT;
    double gained = 0;
    size_t kept = 0;
    while (kept < suspects.count && kept < DIFFERENCE_SITE_LIMIT &&
           suspects.items[kept].weight >= least_difference_share * suspects.items[0].weight &&
           (!unpaired || must_have_grown(finding, profile, suspects.items[kept].weight)))
        gained += suspects.items[kept++].weight;
    suspects.count = kept;

    double whole = plim_snapshot_total(to) - (from != NULL ? plim_snapshot_total(from) : 0);
    if (finding->burst != NULL)
        whole = finding->retained;
    else if (finding->trend.course == PLIM_COURSE_GROWING && suspects.rate > 0 &&
             suspects.axis == finding->trend.axis)
        whole = gained * finding->trend.rate / suspects.rate;
    add_sites(context, finding, &suspects, gained / fmax(whole, gained));
    free(suspects.items);
}

/* The snapshot half way through the load, by when most warm-up is over. */
static const struct plim_snapshot *midway(const struct plim_profile *profile)
{
    const struct plim_snapshot *first = plim_profile_first(profile, PLIM_PHASE_LOAD);
    const struct plim_snapshot *last = plim_profile_last(profile, PLIM_PHASE_LOAD);
    return first == last ? NULL : first + (last - first - 1) / 2;
}

static void blame_retention(struct plim_context *context, struct plim_finding *finding,
                            const struct plim_profile *profile)
{
    const struct plim_snapshot *rest = plim_profile_last(profile, PLIM_PHASE_REST);
    const struct plim_snapshot *from = plim_snapshot_up_to(
        profile, PLIM_AXIS_OPS, finding->judgement.trend_from, PLIM_PHASE_BEFORE);
    if (rest != NULL)
        add_difference(context, finding, profile, from, rest);
}

static void uncover(struct plim_finding *finding, const struct plim_suspects *suspects)
{
    const double scale = suspects->rate / suspects->items[0].rate;
    finding->hidden = true;
    finding->trend.rate = suspects->rate;
    finding->judgement.verdict = PLIM_GROWING;
    finding->judgement.per_op = suspects->items[0].per_op * scale;
    finding->judgement.per_second = suspects->items[0].per_second * scale;
}

static void weigh_hidden_growth(const struct plim_recording *recording,
                                struct plim_finding *finding, const struct plim_profile *profile,
                                const struct plim_suspects *suspects)
{
    enum plim_loser loser = PLIM_LOSER_OTHER_LINES;
    if (profile->uncertain)
        loser = plim_migration_loser(recording, suspects->items[0].stack);
    /* What the line itself frees of its older blocks would not be seen in a class that shrinks. */
    if (profile->uncertain && loser == PLIM_LOSER_OTHER_LINES &&
        hides_in_class(recording, suspects))
        loser = PLIM_LOSER_UNKNOWN;
    if (profile->sample_period > 0 && may_take_over(recording, profile, suspects))
        loser = PLIM_LOSER_UNKNOWN;
    if (loser == PLIM_LOSER_OTHER_LINES) {
        uncover(finding, suspects);
    } else if (loser == PLIM_LOSER_UNKNOWN) {
        finding->judgement.verdict = PLIM_INCONCLUSIVE;
        finding->trend.rate = suspects->rate;
        finding->trend.doubt = "is steady, but one line gains while older blocks are freed";
    }
}

/*
 * One line that is all of the growth has the rate of the whole run. A short look only nears that,
 * unless the line is straight: then its own rate is free of the total's noise.
 */
static void adopt_rate(struct plim_site *site, const struct plim_judgement *judgement)
{
    site->per_op = site->share * judgement->per_op;
    site->per_second = site->share * judgement->per_second;
}

/* Nothing tells this from a cache that replaces what it began with, so it is no finding. */
static void note_takeover(struct plim_context *context, const struct plim_finding *finding,
                          const struct plim_profile *profile, const struct plim_suspects *suspects)
{
    if (profile->uncertain || profile->sample_period > 0 || suspects->count == 0 ||
        suspects->axis != finding->trend.axis || suspects->loss < suspects->gain / 2)
        return;
    const struct plim_suspect *taker = &suspects->items[0];
    const double left =
        plim_snapshot_total(plim_profile_last(profile, PLIM_PHASE_LOAD)) - taker->amount;
    if (left < taker->rate * (finding->trend.to - suspects->end))
        return; /* the others were empty before the end, and a leak would have shown since */
    struct plim_text place;
    plim_words_place(plim_text_begin(&place), &context->recording->stacks, taker->stack);
    char *name = plim_text_end(&place);
    plim_strings_add(
        &context->result->notes,
        "%s gains %s while other lines give up as much. It may be a cache that replaces its first "
        "entries. If it is a leak, a longer run will show it once those entries are gone.",
        name, plim_words_rate(finding, taker->rate).text);
    free(name);
}

static void blame_growth(struct plim_context *context, struct plim_finding *finding,
                         const struct plim_profile *profile)
{
    const struct plim_recording *recording = context->recording;
    struct plim_suspects suspects = plim_suspects_by_trend(
        profile, &recording->stacks, finding->trend.course == PLIM_COURSE_GROWING);
    if (finding->judgement.verdict != PLIM_GROWING && is_heap(finding->series) &&
        reveals_leak(recording, profile, &suspects, &finding->trend))
        weigh_hidden_growth(recording, finding, profile, &suspects);

    if (finding->judgement.verdict != PLIM_STEADY && suspects.count > 0) {
        finding->released = suspects.items[0].released;
        if (finding->trend.course == PLIM_COURSE_GROWING && profile->sample_period <= 0 &&
            falls_short(&suspects, &finding->trend))
            plim_tables_suspect(&suspects, profile, &recording->stacks, &finding->trend);
        const double share = accounted(&suspects, finding->series, &finding->trend);
        add_sites(context, finding, &suspects, share);
        const bool straight = within(suspects.slope, suspects.rate, straight_factor);
        if (suspects.count == 1 && !straight && within(share, 1, exact_factor) &&
            !covers_run(&suspects, &finding->trend))
            adopt_rate(&context->result->sites.items[context->result->sites.count - 1],
                       &finding->judgement);
    } else if (finding->judgement.verdict != PLIM_STEADY) {
        add_difference(context, finding, profile, midway(profile),
                       plim_profile_last(profile, PLIM_PHASE_LOAD));
    } else {
        note_takeover(context, finding, profile, &suspects);
    }
    free(suspects.items);
}

static void note_limits(struct plim_context *context, const struct plim_series *series,
                        const struct plim_profile *profile)
{
    struct plim_strings *notes = &context->result->notes;
    if (profile->uncertain)
        plim_strings_add(notes,
                         "The line named for %s is uncertain. Stacks were first taken in mid-run, "
                         "so a full cache that replaces its older entries can seem to grow.",
                         profile->series);
    if (profile->sample_period > 0)
        plim_strings_add(notes,
                         "The lines for %s are estimated from one sample in %s, so a line that "
                         "holds little may be missing.",
                         profile->series, plim_words_amount(series, profile->sample_period).text);
}

/* After a teardown no line holds anything, so the blame is for what came before. It is a view. */
static struct plim_profile up_to_fall(const struct plim_profile *profile,
                                      const struct plim_trend *trend)
{
    struct plim_profile head = *profile;
    if (!isnan(trend->fell_at) && trend->axis != PLIM_AXIS_SAMPLES) {
        const struct plim_snapshot *last =
            plim_snapshot_up_to(profile, trend->axis, trend->fell_at, PLIM_PHASE_LOAD);
        head.snapshots.count = (size_t)(last - profile->snapshots.items) + 1;
    }
    return head;
}

static bool was_stopped(const struct plim_finding *finding)
{
    return finding->stopped_by_limit || finding->stopped_by_load || finding->is_of_one_test;
}

/* A line's rate is that of the rise. The rounds after something stopped it would only thin it. */
static const struct plim_snapshot *end_of_rise(const struct plim_profile *profile,
                                               const struct plim_finding *finding)
{
    const struct plim_snapshot *last = plim_profile_last(profile, PLIM_PHASE_LOAD);
    if (!was_stopped(finding))
        return last;
    const struct plim_snapshot *end =
        plim_snapshot_up_to(profile, finding->trend.axis, finding->trend.to, PLIM_PHASE_LOAD);
    return end == plim_profile_first(profile, PLIM_PHASE_LOAD) && end != last ? end + 1 : end;
}

void plim_sites_find(struct plim_context *context)
{
    PLIM_VEC_EACH(struct plim_finding, finding, &context->findings) {
        const struct plim_profile *profile =
            plim_recording_closest(context->recording, finding->series->name);
        const struct plim_snapshot *last =
            profile != NULL ? plim_profile_last(profile, PLIM_PHASE_LOAD) : NULL;
        if (last == NULL ||
            (finding->judgement.verdict == PLIM_STEADY && !is_heap(finding->series)))
            continue;
        const size_t sites_before = context->result->sites.count;
        const struct plim_snapshot *first =
            finding->is_of_one_test ? plim_snapshot_up_to(profile, finding->trend.axis,
                                                          finding->trend.from, PLIM_PHASE_LOAD)
                                    : plim_profile_first(profile, PLIM_PHASE_LOAD);
        const struct plim_profile head = up_to_fall(profile, &finding->trend);
        if (finding->burst != NULL)
            blame_retention(context, finding, profile);
        else if (finding->trend.course == PLIM_COURSE_TOO_SHORT || was_stopped(finding))
            add_difference(context, finding, profile, first != last ? first : NULL,
                           end_of_rise(profile, finding));
        else
            blame_growth(context, finding, &head);
        if (context->result->sites.count > sites_before)
            note_limits(context, finding->series, profile);
    }
}

/* Lines that gain more blocks than the whole heap later does include a cache that is warming up. */
static bool outruns_heap(const struct plim_recording *recording,
                         const struct plim_suspects *suspects)
{
    const struct plim_series *blocks = plim_recording_find(recording, PLIM_HEAP_BLOCKS);
    if (blocks == NULL)
        return false;
    const struct plim_trend trend = plim_trend_of_series(recording, blocks);
    return trend.course == PLIM_COURSE_GROWING && suspects->block_rate > exact_factor * trend.rate;
}

/* Lines that rise faster than the series does include a buffer that will be emptied later. */
static bool outruns_series(const struct plim_suspects *suspects, double rate)
{
    double sum = 0;
    PLIM_VEC_EACH(const struct plim_suspect, suspect, suspects)
        sum += suspect->rate;
    return sum > short_look_factor * rate;
}

static bool has_allowed_site(const struct plim_result *result)
{
    PLIM_VEC_EACH(const struct plim_site, site, &result->sites) {
        if (site->allowed != NULL)
            return true;
    }
    return false;
}

/* Whether a look shows all that it can of a leak in a class that shrinks. */
static bool sees_into_classes(const struct plim_recording *recording,
                              const struct plim_profile *profile, const struct plim_trend *trend)
{
    struct plim_suspects suspects = plim_suspects_by_trend(profile, &recording->stacks, false);
    const bool settled = !hides_in_class(recording, &suspects) ||
                         (covers_run(&suspects, trend) && !profile->uncertain);
    free(suspects.items);
    return profile->sample_period <= 0 && settled;
}

bool plim_sites_settle(const struct plim_result *result, const struct plim_judgement *judgement)
{
    const struct plim_recording *recording = &result->recording;
    const struct plim_series *series = &recording->series.items[judgement->series];
    const struct plim_profile *profile = plim_recording_closest(recording, series->name);
    if (profile == NULL)
        return true;
    if (judgement->kind == PLIM_KIND_RETENTION)
        return judgement->explained >= least_retention_share;
    const struct plim_trend trend = plim_trend_of_series(recording, series);
    const bool growing = trend.course == PLIM_COURSE_GROWING;
    const double hidden = !growing && is_heap(series) ? plim_leads_growth(recording) : 0;
    if (!growing && hidden <= 0 && is_heap(series) && plim_leads_shrink(recording, 0))
        return sees_into_classes(recording, profile, &trend);
    if (!growing && hidden <= 0)
        return judgement->verdict != PLIM_INCONCLUSIVE;

    struct plim_suspects suspects = plim_suspects_by_trend(profile, &recording->stacks, growing);
    const bool outruns = outruns_series(&suspects, growing ? trend.rate : hidden);
    free(suspects.items);
    const bool whole = covers_run(&suspects, &trend);
    /* Only the whole run shows that no small leak hides behind growth that is allowed. */
    if (profile->uncertain || (!whole && (outruns || has_allowed_site(result))))
        return false;
    if (!growing)
        return (whole && profile->sample_period <= 0) ||
               within(suspects.rate, hidden, short_look_excess);
    if (!whole && (suspects.rate < trend.rate / short_look_factor ||
                   suspects.rate > trend.rate * short_look_excess ||
                   (is_heap(series) && outruns_heap(recording, &suspects))))
        return false;
    return suspects.count > 0 && within(accounted(&suspects, series, &trend), 1,
                                        profile->sample_period > 0 ? sampled_factor : exact_factor);
}
