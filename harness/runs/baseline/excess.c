/*
 * Functions are matched by name, since lines move. Within a function that grew, the lines that
 * hold what one of its lines held before are set aside, and the blame goes to one of the rest. So
 * the line named is the one that changed, which need not be the largest.
 */
#include "harness/runs/baseline/excess.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SITE_LIMIT = 10,
    NOISE_MARGIN = 3, /* standard deviations */
};

static const double least_share = 0.02;
static const double same_amount = 0.01;

/* The parts of one function, which lie together. */
struct lines {
    const struct plim_part *items;
    size_t count;
    double total;
};

struct suspect {
    struct lines then;
    struct lines now;
};

static struct lines lines_from(const struct plim_parts *parts, size_t begin)
{
    struct lines lines = {.items = &parts->items[begin]};
    while (begin + lines.count < parts->count &&
           strcmp(lines.items[lines.count].function, lines.items[0].function) == 0)
        lines.total += lines.items[lines.count++].amount;
    return lines;
}

static struct lines lines_of(const struct plim_parts *parts, const char *function)
{
    for (size_t i = 0; i < parts->count; i++) {
        if (strcmp(parts->items[i].function, function) == 0)
            return lines_from(parts, i);
    }
    return (struct lines){0};
}

/* Marks, in each list, the lines that have an equal in the other. Returns the number of pairs. */
static size_t mark_unchanged(const struct suspect *suspect, bool *then_marks, bool *now_marks)
{
    size_t pairs = 0;
    for (size_t i = 0; i < suspect->now.count; i++) {
        for (size_t j = 0; j < suspect->then.count && !now_marks[i]; j++) {
            const double before = suspect->then.items[j].amount;
            if (!then_marks[j] &&
                fabs(suspect->now.items[i].amount - before) <= same_amount * before) {
                then_marks[j] = now_marks[i] = true;
                pairs++;
            }
        }
    }
    return pairs;
}

static uint32_t changed_line(const struct suspect *suspect)
{
    const struct lines then = suspect->then;
    const struct lines now = suspect->now;
    bool *then_marks = plim_calloc(then.count, sizeof *then_marks);
    bool *now_marks = plim_calloc(now.count, sizeof *now_marks);
    /* With as many lines as before, they are the same lines, in the same order. */
    const bool aligned = then.count == now.count;
    const size_t unchanged = aligned ? 0 : mark_unchanged(suspect, then_marks, now_marks);

    uint32_t stack = now.items[0].stack;
    double most = -INFINITY;
    for (size_t i = 0; i < now.count; i++) {
        const double gain = now.items[i].amount - (aligned ? then.items[i].amount : 0);
        if ((!now_marks[i] || unchanged == now.count) && gain > most) {
            stack = now.items[i].stack;
            most = gain;
        }
    }
    free(then_marks);
    free(now_marks);
    return stack;
}

static double excess_of(const struct suspect *suspect)
{
    return suspect->now.total - suspect->then.total;
}

static int by_falling_excess(const void *left, const void *right)
{
    const double a = excess_of(left);
    const double b = excess_of(right);
    return (a < b) - (a > b);
}

/* The variance of an amount that was estimated from one sample in `period` bytes. */
static double sampling_variance(double amount, double period)
{
    return fmax(amount, period) * period;
}

size_t plim_excess_add_sites(struct plim_result *result, const struct plim_figure *then,
                             const struct plim_figure *now)
{
    if (!then->located || !now->located)
        return 0;
    const double whole = now->value - then->value;
    PLIM_VEC(struct suspect) suspects = {0};
    for (size_t i = 0; i < now->parts.count;) {
        const struct suspect suspect = {lines_of(&then->parts, now->parts.items[i].function),
                                        lines_from(&now->parts, i)};
        const double noise = sqrt(sampling_variance(suspect.then.total, then->sample_period) +
                                  sampling_variance(suspect.now.total, now->sample_period));
        if (excess_of(&suspect) > fmax(least_share * whole, NOISE_MARGIN * noise))
            *PLIM_VEC_PUSH(&suspects) = suspect;
        i += suspect.now.count;
    }
    if (suspects.count > 0)
        qsort(suspects.items, suspects.count, sizeof *suspects.items, by_falling_excess);

    const size_t count = suspects.count < SITE_LIMIT ? suspects.count : SITE_LIMIT;
    for (size_t i = 0; i < count; i++) {
        const struct suspect *suspect = &suspects.items[i];
        struct plim_site *site =
            plim_result_add_site(result, plim_figure_series(now->name), changed_line(suspect));
        site->amount = suspect->now.total;
        site->baseline = suspect->then.total;
        site->share = fmin(1, excess_of(suspect) / whole);
    }
    free(suspects.items);
    return count;
}
