#include "reports/sparkline.h"

#include "reports/selection.h"

#include <math.h>
#include <string.h>

/* How far through the run a point lies. A long run's points are not evenly spaced. */
static double progress(const struct plim_series *series, size_t i)
{
    const struct plim_point *first = series->points.items;
    const struct plim_point *last = &first[series->points.count - 1];
    const double part =
        plim_counts_ops(series)
            ? (first[i].ops - first->ops) / (last->ops - first->ops)
            : (first[i].seconds - first->seconds) / (last->seconds - first->seconds);
    return isfinite(part) ? part : (double)i / (double)series->points.count;
}

struct plim_phrase plim_sparkline(const struct plim_series *series)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const struct plim_points *points = &series->points;
    const size_t last_bar = PLIM_LEN(bars) - 1;
    const double low = plim_points_min(points);
    const double range = plim_points_max(points) - low;
    struct plim_phrase line = {""};
    char *end = line.text;
    size_t next = 0;
    for (size_t column = 1; column <= PLIM_SPARKLINE_WIDTH && points->count > 0; column++) {
        double highest = NAN;
        while (next < points->count &&
               progress(series, next) <= (double)column / PLIM_SPARKLINE_WIDTH)
            highest = fmax(highest, points->items[next++].value);
        if (isnan(highest) && next > 0)
            highest = points->items[next - 1].value;
        const double height = (highest - low) / range;
        end = stpcpy(end, bars[isfinite(height) ? lround(height * (double)last_bar) : 0]);
    }
    return line;
}
