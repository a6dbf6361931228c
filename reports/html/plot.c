#include "reports/html/plot.h"

#include "harness/util/units.h"
#include "reports/markup.h"

#include <math.h>
#include <stdlib.h>

enum {
    TOP_MARGIN = 10,
    BOTTOM_MARGIN = 26,
    TICKS = 4,
    PATH_COLUMNS = 300,
    HOVER_COLUMNS = 64,
};

struct ticks {
    double factor; /* of the unit that they are written in */
    const char *suffix;
    double step;
    double origin; /* what they count from */
};

enum plim_scale plim_scale_of(enum plim_unit unit)
{
    return unit == PLIM_UNIT_BYTES ? PLIM_SCALE_BYTES : PLIM_SCALE_COUNT;
}

static struct plim_plot_moment moment_of(double ops, double seconds, size_t position)
{
    if (!isnan(ops))
        return (struct plim_plot_moment){PLIM_SCALE_OPS, ops};
    if (!isnan(seconds))
        return (struct plim_plot_moment){PLIM_SCALE_SECONDS, seconds};
    return (struct plim_plot_moment){PLIM_SCALE_SAMPLES, (double)position + 1};
}

struct plim_plot_moment plim_moment_of_point(const struct plim_series *series, size_t point)
{
    return moment_of(series->points.items[point].ops, series->points.items[point].seconds, point);
}

struct plim_plot_moment plim_moment_of_snapshot(const struct plim_profile *profile,
                                                const struct plim_snapshot *snapshot)
{
    return moment_of(snapshot->ops, snapshot->seconds,
                     (size_t)(snapshot - profile->snapshots.items));
}

struct plim_phrase plim_phrase_moment(struct plim_plot_moment moment)
{
    if (moment.scale == PLIM_SCALE_SECONDS)
        return plim_phrase("%s", plim_show_duration(moment.at).text);
    return plim_phrase("%s %s", moment.scale == PLIM_SCALE_OPS ? "operation" : "sample",
                       plim_show_number(moment.at).text);
}

void plim_axis_widen(struct plim_plot_axis *axis, double value)
{
    axis->low = fmin(axis->low, value);
    axis->high = fmax(axis->high, value);
}

void plim_plot_fit(struct plim_plot *plot, const struct plim_marks *marks)
{
    PLIM_VEC_EACH(const struct plim_plot_mark, mark, marks) {
        plim_axis_widen(&plot->x, mark->x);
        plim_axis_widen(&plot->y, mark->y);
    }
    if (plot->x.scale != PLIM_SCALE_SAMPLES && plot->x.low < plot->x.high / 10)
        plim_axis_widen(&plot->x, 0);
}

/* Round steps of 1, 2 or 5 times a power of ten, in the largest unit that fits. */
static struct ticks ticks_of(const struct plim_plot_axis *axis)
{
    static const struct ticks counts[] = {
        {1e9, "G", 0, 0}, {1e6, "M", 0, 0}, {1e3, "k", 0, 0}, {1, "", 0, 0}};
    static const struct ticks bytes[] = {
        {0x1p30, " GiB", 0, 0}, {0x1p20, " MiB", 0, 0}, {0x1p10, " KiB", 0, 0}, {1, " B", 0, 0}};
    static const struct ticks times[] = {
        {86400, " d", 0, 0}, {3600, " h", 0, 0}, {60, " min", 0, 0}, {1, " s", 0, 0}};
    const struct ticks *unit = axis->scale == PLIM_SCALE_BYTES     ? bytes
                               : axis->scale == PLIM_SCALE_SECONDS ? times
                                                                   : counts;
    const double least = axis->scale == PLIM_SCALE_SECONDS ? 3 : 1;
    while (unit->factor > 1 && fmax(axis->high, -axis->low) < least * unit->factor)
        unit++;
    const double rough = (axis->high - axis->low) / unit->factor / TICKS;
    const double power = pow(10, floor(log10(rough)));
    const double digit = rough > 7 * power     ? 10
                         : rough > 3 * power   ? 5
                         : rough > 1.4 * power ? 2
                                               : 1;
    const bool whole = axis->scale != PLIM_SCALE_SECONDS && axis->high - axis->low >= 1;
    return (struct ticks){unit->factor, unit->suffix,
                          fmax(digit * power * unit->factor, whole ? 1 : 0), 0};
}

/* A small range far from zero would need long labels, so its ticks count from its low end. */
static struct ticks upward_ticks_of(const struct plim_plot_axis *axis)
{
    if (axis->high - axis->low > axis->high / 20)
        return ticks_of(axis);
    struct ticks ticks = ticks_of(&(struct plim_plot_axis){axis->scale, 0, axis->high - axis->low});
    ticks.origin = axis->low;
    return ticks;
}

static struct plim_phrase tick_label(const struct plim_plot_axis *axis, const struct ticks *ticks,
                                     double value)
{
    if (value == 0 && ticks->origin != 0)
        return plim_phrase_amount(
            axis->scale == PLIM_SCALE_BYTES ? PLIM_UNIT_BYTES : PLIM_UNIT_COUNT, ticks->origin);
    if (value == 0)
        return plim_phrase("0");
    const double decimals = fmin(fmax(ceil(-log10(ticks->step / ticks->factor) - 1e-9), 0), 9);
    return plim_phrase("%s%.*f%s", ticks->origin != 0 ? "+" : "", (int)decimals,
                       value / ticks->factor, ticks->suffix);
}

static double share_of(const struct plim_plot_axis *axis, double value)
{
    const double share = (value - axis->low) / (axis->high - axis->low);
    return isfinite(share) ? share : 0;
}

double plim_plot_x(const struct plim_plot *plot, double x)
{
    return 100 * share_of(&plot->x, x);
}

double plim_plot_y(const struct plim_plot *plot, double y)
{
    return PLIM_PLOT_HEIGHT * (1 - share_of(&plot->y, y));
}

static void draw_ticks(const struct plim_plot *plot, const struct plim_plot_axis *axis,
                       const struct ticks *ticks)
{
    const double first = ceil((axis->low - ticks->origin) / ticks->step - 1e-9);
    for (int i = 0; i < 3 * TICKS; i++) {
        const double value = ticks->origin + (first + i) * ticks->step;
        if (share_of(axis, value) > 1 + 1e-6)
            break;
        const struct plim_phrase label = tick_label(axis, ticks, (first + i) * ticks->step);
        const double x = plim_plot_x(plot, value);
        const double y = plim_plot_y(plot, value);
        if (axis == &plot->y)
            plim_markup(
                plot->out,
                "<line class=\"grid\" x2=\"100%%\" y1=\"%.1f\" y2=\"%.1f\" "
                "stroke=\"#e3e8ee\"/><text x=\"-6\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                y, y, y + 4, label.text);
        else
            plim_markup(plot->out, "<text x=\"%.2f%%\" y=\"%d\" text-anchor=\"%s\">%s%s%s</text>",
                        x, PLIM_PLOT_HEIGHT + 18, x > 94 ? "end" : "middle",
                        i == 0 && axis->scale == PLIM_SCALE_SAMPLES ? "sample " : "", label.text,
                        i == 0 && axis->scale == PLIM_SCALE_OPS ? " ops" : "");
    }
}

void plim_plot_begin(struct plim_plot *plot, const char *label)
{
    if (!(plot->x.high > plot->x.low))
        plot->x.high = plot->x.low + 1;
    if (!(plot->y.high > plot->y.low))
        plot->y.high = plot->y.low + 1;
    plot->y.high += (plot->y.high - plot->y.low) / 50;
    const struct ticks across = ticks_of(&plot->x);
    const struct ticks up = upward_ticks_of(&plot->y);
    plot->y.low = up.origin + floor((plot->y.low - up.origin) / up.step) * up.step;
    plot->y.high = up.origin + ceil((plot->y.high - up.origin) / up.step) * up.step;

    /* The labels hang out to the left. Without the style sheet, the shift makes room for them. */
    plim_markup(plot->out,
                "<svg class=\"plot\" width=\"100%%\" height=\"%d\" overflow=\"visible\" "
                "transform=\"translate(20)\" role=\"img\" aria-label=\"%s\" font-size=\"11\" "
                "font-family=\"sans-serif\" fill=\"#566373\"><g transform=\"translate(0 %d)\">\n",
                TOP_MARGIN + PLIM_PLOT_HEIGHT + BOTTOM_MARGIN, label, TOP_MARGIN);
    draw_ticks(plot, &plot->y, &up);
    if (plot->x.scale != PLIM_SCALE_RUNS)
        draw_ticks(plot, &plot->x, &across);
}

void plim_plot_end(const struct plim_plot *plot)
{
    fputs("</g></svg>\n", plot->out);
}

/* The marks that fall in one of so many columns of the plot. */
struct column {
    size_t lowest;
    size_t highest;
    size_t end;
};

static struct column column_from(const struct plim_plot *plot, const struct plim_marks *marks,
                                 size_t begin, int columns)
{
    const struct plim_plot_mark *items = marks->items;
    const double number = floor(share_of(&plot->x, items[begin].x) * columns);
    struct column column = {begin, begin, begin + 1};
    for (; column.end < marks->count; column.end++) {
        const struct plim_plot_mark *mark = &items[column.end];
        if (floor(share_of(&plot->x, mark->x) * columns) > number)
            break;
        column.lowest = mark->y < items[column.lowest].y ? column.end : column.lowest;
        column.highest = mark->y >= items[column.highest].y ? column.end : column.highest;
    }
    return column;
}

static void put_mark(const struct plim_plot *plot, const struct plim_plot_mark *mark)
{
    fprintf(plot->out, "%.0f,%.0f ", 1000 * share_of(&plot->x, mark->x),
            1000 * (1 - share_of(&plot->y, mark->y)));
}

static void draw_path(const struct plim_plot *plot, const struct plim_marks *marks,
                      const char *attributes, bool closed)
{
    if (marks->count == 0)
        return;
    fprintf(plot->out,
            "<svg height=\"%d\" viewBox=\"0 0 1000 1000\" preserveAspectRatio=\"none\" "
            "overflow=\"visible\"><path %s vector-effect=\"non-scaling-stroke\" "
            "stroke-linejoin=\"round\" stroke-linecap=\"round\" d=\"M",
            PLIM_PLOT_HEIGHT, attributes);
    put_mark(plot, &marks->items[0]);
    for (size_t begin = 0; begin < marks->count;) {
        const struct column column = column_from(plot, marks, begin, PATH_COLUMNS);
        const bool rises = column.lowest < column.highest;
        put_mark(plot, &marks->items[rises ? column.lowest : column.highest]);
        if (column.lowest != column.highest)
            put_mark(plot, &marks->items[rises ? column.highest : column.lowest]);
        begin = column.end;
    }
    if (closed)
        fprintf(plot->out, "V1000H%.0fZ", 1000 * share_of(&plot->x, marks->items[0].x));
    fputs("\"/></svg>\n", plot->out);
}

void plim_plot_line(const struct plim_plot *plot, const struct plim_marks *marks,
                    const char *attributes)
{
    draw_path(plot, marks, attributes, false);
}

void plim_plot_area(const struct plim_plot *plot, const struct plim_marks *marks,
                    const char *attributes)
{
    draw_path(plot, marks, attributes, true);
}

void plim_plot_hover(const struct plim_plot *plot, const struct plim_marks *marks,
                     void (*describe)(FILE *out, size_t mark, const void *context),
                     const void *context)
{
    fputs("<g class=\"strips\" fill=\"transparent\">", plot->out);
    double left = 0;
    for (size_t begin = 0; begin < marks->count;) {
        const struct column column = column_from(plot, marks, begin, HOVER_COLUMNS);
        const struct plim_plot_mark *mark = &marks->items[column.highest];
        const struct plim_plot_mark *next = &marks->items[column.end];
        const double right = column.end < marks->count
                                 ? fmax(left, plim_plot_x(plot, (next[-1].x + next->x) / 2))
                                 : fmax(left, 100);
        plim_markup(
            plot->out,
            "<rect x=\"%.1f%%\" width=\"%.1f%%\" height=\"%d\" data-at=\"%.1f %.0f\"><title>", left,
            right - left + 0.1, PLIM_PLOT_HEIGHT, plim_plot_x(plot, mark->x),
            plim_plot_y(plot, mark->y));
        describe(plot->out, column.highest, context);
        fputs("</title></rect>", plot->out);
        left = right;
        begin = column.end;
    }
    fputs("</g>\n", plot->out);
}
