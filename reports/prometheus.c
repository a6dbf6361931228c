/* The Prometheus text format, for node_exporter's textfile collector. Every metric is a gauge. */
#include "harness/util/text.h"
#include "reports/reports.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>

struct exposition {
    FILE *out;
    const struct plim_report *report;
    struct plim_strings workloads; /* by result */
};

struct metric {
    const char *name;
    const char *help;
    /* One of these two is set. An unknown figure has no sample. */
    double (*of_result)(const struct plim_result *result);
    double (*of_series)(const struct plim_series *series, const struct plim_judgement *judgement);
};

static double operations(const struct plim_result *result)
{
    return result->recording.ops;
}

static double time_to_limit(const struct plim_result *result)
{
    return result->seconds_to_limit;
}

static double blind_spots(const struct plim_result *result)
{
    return (double)result->recording.blind_spots.count;
}

static double value(const struct plim_series *series, const struct plim_judgement *judgement)
{
    (void)judgement;
    return plim_last_value(series);
}

static double per_operation(const struct plim_series *series,
                            const struct plim_judgement *judgement)
{
    (void)series;
    return judgement->per_op;
}

static double per_second(const struct plim_series *series, const struct plim_judgement *judgement)
{
    (void)series;
    return judgement->per_second;
}

static const struct metric metrics[] = {
    {"operations", "Operations done.", .of_result = operations},
    {"time_to_limit_seconds", "Time until the memory limit, on the workload's clock.",
     .of_result = time_to_limit},
    {"blind_spots", "How many things the measurement could not see.", .of_result = blind_spots},
    {"series_value", "The latest value of a series under load.", .of_series = value},
    {"series_growth_per_operation", "The trend of a series.", .of_series = per_operation},
    {"series_growth_per_second", "The trend of a series, on the workload's clock.",
     .of_series = per_second},
};

static void declare(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP plimsoll_%s %s\n# TYPE plimsoll_%s gauge\n", name, help, name);
}

/* `text` is printable, so it has no line feed to escape. */
static void put_label(FILE *out, const char *label, const char *text)
{
    fprintf(out, "%s=\"", label);
    for (; *text != '\0'; text++)
        fprintf(out, *text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
    fputc('"', out);
}

static void begin_sample(const struct exposition *exposition, const char *name, size_t result)
{
    fprintf(exposition->out, "plimsoll_%s{", name);
    put_label(exposition->out, "workload", exposition->workloads.items[result]);
}

static void write_series(const struct exposition *exposition, const struct metric *metric, size_t i)
{
    const struct plim_result *result = &exposition->report->results.items[i];
    struct plim_intern seen = {0}; /* one repeated sample spoils the whole file */
    PLIM_VEC_EACH(const struct plim_judgement, judgement, &result->judgements) {
        const struct plim_series *series = plim_judged_series(result, judgement);
        const struct plim_phrase name = plim_phrase("%s", series->name);
        const double figure = metric->of_series(series, judgement);
        if (!isfinite(figure) || !plim_first_time(&seen, name.text))
            continue;
        begin_sample(exposition, metric->name, i);
        put_label(exposition->out, ",series", name.text);
        fprintf(exposition->out, ",unit=\"%s\"} %.15g\n", plim_unit_name(series->unit), figure);
    }
    plim_intern_fini(&seen);
}

static void write_metric(const struct exposition *exposition, const struct metric *metric)
{
    declare(exposition->out, metric->name, metric->help);
    for (size_t i = 0; i < exposition->workloads.count; i++) {
        const struct plim_result *result = &exposition->report->results.items[i];
        if (metric->of_series != NULL) {
            write_series(exposition, metric, i);
        } else if (isfinite(metric->of_result(result))) {
            begin_sample(exposition, metric->name, i);
            fprintf(exposition->out, "} %.15g\n", metric->of_result(result));
        }
    }
}

static void write_verdicts(const struct exposition *exposition)
{
    declare(exposition->out, "verdict", "1 for the verdict so far, and 0 for the others.");
    for (size_t i = 0; i < exposition->workloads.count; i++) {
        for (enum plim_verdict verdict = PLIM_STEADY; verdict <= PLIM_ERROR; verdict++) {
            begin_sample(exposition, "verdict", i);
            fprintf(exposition->out, ",verdict=\"%s\"} %d\n", plim_verdict_name(verdict),
                    exposition->report->results.items[i].verdict == verdict);
        }
    }
}

void plim_write_prometheus(FILE *out, const struct plim_report *report)
{
    struct exposition exposition = {out, report, plim_distinct_names(report)};
    declare(out, "status", "The exit status so far: 0 steady, 1 finding, 2 error, 3 inconclusive.");
    fprintf(out, "plimsoll_status %d\n", (int)plim_report_status(report));
    declare(out, "start_time_seconds", "When the run began, in Unix time.");
    fprintf(out, "plimsoll_start_time_seconds %jd\n", (intmax_t)report->started);
    write_verdicts(&exposition);
    for (size_t i = 0; i < PLIM_LEN(metrics); i++)
        write_metric(&exposition, &metrics[i]);
    plim_strings_fini(&exposition.workloads);
}
