#include "harness/sources/scrape/restart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNTER_LIMIT = 1000
};

/* Remembers the value, and gives its change since the last time; NAN if there was none. */
static double change_of(struct plim_witness *witness, const char *name, double value)
{
    uint32_t number = 0;
    if (!plim_intern_find(&witness->names, name, strlen(name), &number)) {
        if (witness->values.count >= COUNTER_LIMIT)
            return NAN;
        number = plim_intern(&witness->names, name, strlen(name));
        *PLIM_VEC_PUSH(&witness->values) = NAN;
    }
    const double change = value - witness->values.items[number];
    if (!isnan(value))
        witness->values.items[number] = value;
    return change;
}

static double change_on_page(struct plim_witness *witness, const struct plim_page *page,
                             const char *name)
{
    return change_of(witness, name, plim_page_value(page, name));
}

/* One counter that falls may be an exporter's mistake; most of them falling is a new process. */
static bool counters_fell(struct plim_witness *witness, const struct plim_page *page)
{
    size_t fell = 0;
    size_t rose = 0;
    PLIM_VEC_EACH(const struct plim_page_metric, metric, &page->metrics) {
        if (metric->type != PLIM_METRIC_COUNTER)
            continue;
        const double change = change_of(witness, metric->series, metric->value);
        fell += change < 0;
        rose += change > 0;
    }
    return fell > rose;
}

bool plim_witness_sees_restart(struct plim_witness *witness, const struct plim_endpoint *endpoint)
{
    if (endpoint->content != PLIM_CONTENT_METRICS)
        return change_of(witness, endpoint->address->shown, endpoint->dump.allocated) < 0;
    const struct plim_page *page = &endpoint->page;
    /* Go adds the start to the boot time, in whole seconds, which shifts as the clock is set. */
    const double shift = fabs(change_on_page(witness, page, "process_start_time_seconds"));
    const bool started = shift > 1e-3 && fabs(shift - 1) > 1e-3;
    const bool cpu_fell = change_on_page(witness, page, "process_cpu_seconds_total") < 0;
    const bool others_fell = counters_fell(witness, page);
    return started || cpu_fell || (others_fell && !(shift <= 1e-3));
}

void plim_witness_fini(struct plim_witness *witness)
{
    plim_intern_fini(&witness->names);
    free(witness->values.items);
    *witness = (struct plim_witness){0};
}
