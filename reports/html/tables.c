/* The tables of a result: the sites to blame, who holds the heap, the baseline and the locks. */
#include "reports/html/section.h"
#include "reports/html/table.h"
#include "reports/markup.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include "harness/util/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SITES = 40,
    MAX_HOLDERS = 15,
    MAX_LOCKS = 40,
    MAX_WAITERS = 3,
};

/* Begins a row with a site, which opens to show its source and stack. `site` may be NULL. */
static void write_site_cell(const struct plim_section *section, uint32_t stack,
                            const struct plim_site *site)
{
    FILE *out = section->out;
    fputs("<tr><td><details><summary>", out);
    plim_html_frame(section, plim_stacks_blamed(&section->result->recording.stacks, stack));
    if (site != NULL && site->holder != NULL)
        plim_markup(out, " <small>held by %s</small>", site->holder);
    if (site != NULL && site->allowed != NULL)
        plim_markup(out, " <small>allowed: %s</small>", site->allowed);
    fputs("</summary>\n", out);
    plim_html_code(section, stack);
    fputs("</details></td>", out);
}

/* The columns that the sites of a series have figures for. */
struct columns {
    enum plim_unit unit;
    bool baseline;
    bool rate;
    bool blocks;
};

static struct columns begin_site_table(const struct plim_section *section,
                                       const struct plim_site *first)
{
    const enum plim_unit unit = plim_unit_of(&section->result->recording, first->series);
    const struct columns columns = {
        .unit = unit,
        .baseline = !isnan(first->baseline),
        .rate = !isnan(first->per_op) || !isnan(first->per_second),
        .blocks = unit == PLIM_UNIT_BYTES && !isnan(first->blocks_per_op),
    };
    const char *headings[7] = {"Site"};
    size_t count = 1;
    if (columns.rate)
        headings[count++] = unit == PLIM_UNIT_BYTES ? "Bytes" : "Rate";
    if (columns.blocks)
        headings[count++] = "Blocks";
    if (columns.baseline)
        headings[count++] = "In the baseline";
    headings[count++] = "Holds";
    headings[count] = columns.baseline ? "Share of increase" : "Share of growth";
    plim_table_begin(section->out, headings);
    return columns;
}

static void write_site_row(const struct plim_section *section, const struct plim_site *site,
                           const struct columns *columns)
{
    FILE *out = section->out;
    write_site_cell(section, site->stack, site);
    if (columns->rate)
        plim_table_number(out, isnan(site->per_op) ? site->per_second : site->per_op,
                          plim_phrase_rate(columns->unit, site->per_op, site->per_second).text);
    if (columns->blocks)
        plim_table_number(out, site->blocks_per_op,
                          plim_phrase_rate(PLIM_UNIT_COUNT, site->blocks_per_op, NAN).text);
    if (columns->baseline)
        plim_table_amount(out, columns->unit, site->baseline);
    plim_table_amount(out, columns->unit, site->amount);
    plim_table_share(out, site->share);
    fputs("</tr>\n", out);
}

/* The sites of one series, of which `first` is the worst. */
static void write_site_table(const struct plim_section *section, const struct plim_site *first)
{
    const struct plim_result *result = section->result;
    const struct plim_phrase explained =
        plim_phrase_explained(result, plim_result_judgement(result, first->series));

    plim_markup(section->out, "<h3>%s <code>%s</code></h3>\n<p class=\"aside\">%s",
                strcmp(first->series, PLIM_TIMERS) == 0 ? "Sites that armed the pending"
                                                        : "Sites that add to",
                first->series, explained.text);
    const struct plim_profile *profile = plim_recording_closest(&result->recording, first->series);
    if (profile != NULL)
        plim_html_caveats(section, profile);
    fputs(" Open a row for its source and stack.</p>\n", section->out);
    const struct columns columns = begin_site_table(section, first);
    size_t count = 0;
    PLIM_VEC_EACH(const struct plim_site, site, &result->sites) {
        if (strcmp(site->series, first->series) == 0 && count++ < MAX_SITES)
            write_site_row(section, site, &columns);
    }
    plim_table_end(section->out);
    plim_html_not_shown(section->out, count, MAX_SITES, "smaller site");
}

void plim_html_sites(const struct plim_section *section)
{
    struct plim_intern seen = {0};
    PLIM_VEC_EACH(const struct plim_site, site, &section->result->sites) {
        if (!plim_site_only_holds(section->result, site) && plim_first_time(&seen, site->series))
            write_site_table(section, site);
    }
    plim_intern_fini(&seen);
}

/* What a site holds at the peak and at rest. */
struct holder {
    uint32_t stack;
    double peak;
    double blocks;
    double rest;
};

struct holders {
    struct holder *items;
    size_t count;
    size_t capacity;
};

static int by_falling_size(const void *left, const void *right)
{
    const struct holder *a = left;
    const struct holder *b = right;
    const double a_size = fmax(a->peak, a->rest);
    const double b_size = fmax(b->peak, b->rest);
    const int order = (a_size < b_size) - (a_size > b_size);
    return order != 0 ? order : (a->stack > b->stack) - (a->stack < b->stack);
}

/* `rest` may be NULL. The caller frees `items`. */
static struct holders join_holders(const struct plim_stacks *stacks,
                                   const struct plim_snapshot *peak,
                                   const struct plim_snapshot *rest)
{
    struct holders holders = {0};
    struct plim_intern rows = {0};
    const struct plim_snapshot *moments[] = {peak, rest};
    for (size_t i = 0; i < PLIM_LEN(moments) && moments[i] != NULL; i++) {
        struct plim_holdings sites = plim_snapshot_by_site(moments[i], stacks);
        PLIM_VEC_EACH(const struct plim_holding, site, &sites) {
            const struct plim_frame *frame = plim_stacks_blamed(stacks, site->stack);
            const uint32_t row = plim_intern(&rows, &frame, sizeof frame);
            while (row >= holders.count)
                *PLIM_VEC_PUSH(&holders) = (struct holder){site->stack, 0, 0, 0};
            if (i == 0) {
                holders.items[row].peak = site->amount;
                holders.items[row].blocks = site->blocks;
            } else {
                holders.items[row].rest = site->amount;
            }
        }
        free(sites.items);
    }
    plim_intern_fini(&rows);
    if (holders.count > 0)
        qsort(holders.items, holders.count, sizeof *holders.items, by_falling_size);
    return holders;
}

void plim_html_holders(const struct plim_section *section)
{
    const struct plim_recording *recording = &section->result->recording;
    const struct plim_profile *profile = plim_recording_whole(recording, PLIM_HEAP_BYTES);
    const struct plim_snapshot *peak = profile != NULL ? plim_profile_peak(profile) : NULL;
    if (peak == NULL || peak->holdings.count == 0)
        return;
    FILE *out = section->out;
    const struct plim_snapshot *rest = plim_profile_last(profile, PLIM_PHASE_REST);
    struct holders holders = join_holders(&recording->stacks, peak, rest);
    const double total = plim_snapshot_total(peak);
    plim_markup(out, "<h3>Who holds the heap</h3>\n<p class=\"aside\">The profile peaks at %s.",
                plim_show_bytes(total).text);
    plim_html_caveats(section, profile);
    fputs("</p>\n", out);
    plim_table_begin(out, (const char *[]){"Site", "At peak", "Blocks", "Share",
                                           rest != NULL ? "At rest" : NULL, NULL});
    for (size_t i = 0; i < holders.count && i < MAX_HOLDERS; i++) {
        const struct holder *holder = &holders.items[i];
        write_site_cell(section, holder->stack, NULL);
        plim_table_amount(out, PLIM_UNIT_BYTES, holder->peak);
        plim_table_amount(out, PLIM_UNIT_COUNT, round(holder->blocks));
        plim_table_share(out, holder->peak / total);
        if (rest != NULL)
            plim_table_amount(out, PLIM_UNIT_BYTES, holder->rest);
        fputs("</tr>\n", out);
    }
    plim_table_end(out);
    plim_html_not_shown(out, holders.count, MAX_HOLDERS, "smaller site");
    free(holders.items);
}

void plim_html_comparisons(const struct plim_section *section)
{
    FILE *out = section->out;
    if (section->result->comparisons.count == 0)
        return;
    fputs("<h3>Against the baseline</h3>\n", out);
    plim_table_begin(out, (const char *[]){"Figure", "Baseline", "Now", "Change", NULL});
    PLIM_VEC_EACH(const struct plim_comparison, comparison, &section->result->comparisons) {
        plim_markup(out, "<tr class=\"%s\"><td>%s</td>",
                    comparison->change == PLIM_CHANGE_WORSE ? "worse" : "", comparison->figure);
        plim_table_amount(out, comparison->unit, comparison->baseline);
        plim_table_amount(out, comparison->unit, comparison->current);
        const double change = comparison->current - comparison->baseline;
        plim_table_number(out, comparison->baseline > 0 ? change / comparison->baseline : change,
                          plim_phrase_difference(comparison).text);
        fputs("</tr>\n", out);
    }
    plim_table_end(out);
}

static void write_lock_cell(const struct plim_section *section, const struct plim_lock_usage *lock)
{
    FILE *out = section->out;
    if (lock->waiters.count == 0) {
        plim_markup(out, "<tr><td class=\"leaf\"><code>%s</code></td>", lock->name);
        return;
    }
    plim_markup(out, "<tr><td><details><summary><code>%s</code></summary>\n", lock->name);
    for (size_t i = 0; i < lock->waiters.count && i < MAX_WAITERS; i++) {
        const struct plim_holding *waiter = &lock->waiters.items[i];
        plim_markup(out, "<p>Waited %s, for %s in all:</p>\n",
                    plim_phrase_count(waiter->blocks, "time").text,
                    plim_show_duration(waiter->amount).text);
        plim_html_stack(section, waiter->stack);
    }
    fputs("</details></td>", out);
}

void plim_html_locks(const struct plim_section *section)
{
    FILE *out = section->out;
    if (section->result->recording.locks.count == 0)
        return;
    struct plim_locks locks = plim_most_awaited_first(&section->result->recording);
    fputs("<h3>Locks</h3>\n<p class=\"aside\">In wall time. Open a row for the stacks that waited "
          "longest.</p>\n",
          out);
    plim_table_begin(out, (const char *[]){"Lock", "Taken", "Contended", "Waited", "Longest wait",
                                           "Held", "Longest hold", NULL});
    for (size_t i = 0; i < locks.count && i < MAX_LOCKS; i++) {
        const struct plim_lock_usage *lock = locks.items[i];
        const double times[] = {lock->wait_seconds, lock->longest_wait_seconds, lock->hold_seconds,
                                lock->longest_hold_seconds};
        write_lock_cell(section, lock);
        plim_table_amount(out, PLIM_UNIT_COUNT, (double)lock->acquisitions);
        plim_table_share(out, (double)lock->contentions / (double)lock->acquisitions);
        for (size_t t = 0; t < PLIM_LEN(times); t++)
            plim_table_number(out, times[t], plim_show_duration(times[t]).text);
        fputs("</tr>\n", out);
    }
    plim_table_end(out);
    plim_html_not_shown(out, locks.count, MAX_LOCKS, "quieter lock");
    free(locks.items);
}
