#include "harness/judge/queues.h"

#include "harness/util/text.h"
#include "harness/util/units.h"

#include <ctype.h>

/* Only the queue library gives a gauge a holder, so a user's gauge of the same name is not one. */
static bool is_gauge(const struct plim_series *series, const char *suffix)
{
    return series->holder != NULL && plim_text_ends_with(series->name, suffix);
}

bool plim_queues_is_debt(const struct plim_series *series)
{
    return is_gauge(series, ".debt_ms");
}

void plim_queues_say_debt(FILE *out, const struct plim_finding *debt)
{
    const struct plim_series *series = debt->series;
    const double wait_seconds = series->points.items[series->points.count - 1].value / 1000;
    /* A bucket that is asked for n times its rate owes n - 1 seconds more with each second. */
    const double overload = 1 + debt->judgement.per_second / 1000;
    fprintf(out, "%c%s falls behind: rate-limited adds come ", toupper(series->holder[0]),
            series->holder + 1);
    if (overload > 1)
        fprintf(out, "%s times as fast as", plim_show_number(overload).text);
    else
        fputs("faster than", out);
    fprintf(out, " its bucket allows, so a retry now waits %s, and the wait keeps growing",
            plim_show_duration(wait_seconds).text);
}

void plim_queues_note(const struct plim_context *context, const struct plim_finding *said)
{
    PLIM_VEC_EACH(const struct plim_finding, finding, &context->findings) {
        if (finding == said || finding->judgement.verdict != PLIM_GROWING ||
            !plim_queues_is_debt(finding->series))
            continue;
        struct plim_text text;
        FILE *out = plim_text_begin(&text);
        plim_queues_say_debt(out, finding);
        fputc('.', out);
        *PLIM_VEC_PUSH(&context->result->notes) = plim_text_end(&text);
    }
}
