#include "harness/cli/commands.h"
#include "harness/cli/records.h"
#include "harness/cli/rounds.h"
#include "harness/measure/journal.h"
#include "harness/sources/scrape/service.h"
#include "harness/util/interrupt.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REQUEST_TIMEOUT_SECONDS 10.0
#define START_UP_SECONDS 5.0 /* for which a service may refuse the first connection */
#define DEFAULT_SAMPLES 100.0
#define LONGEST_DEFAULT_PERIOD_SECONDS 60.0

struct scrape {
    struct plim_cli *cli;
    struct plim_rounds rounds;
    struct plim_http_options http;
    struct plim_addresses addresses;
    struct plim_strings redacted; /* the command line, as it is shown and kept */
    struct plim_scraper scraper;
    struct plim_service *services;
    size_t service_count;
    struct plim_journal *journal;
    enum plim_ending ending;
    char *cause;
};

static bool parse(struct scrape *scrape)
{
    struct plim_cli *cli = scrape->cli;
    struct plim_option rounds[PLIM_ROUNDS_TABLE_SIZE];
    plim_rounds_options(&scrape->rounds, rounds);
    const struct plim_option own[] = {
        {"metric", "NAME", "judge this gauge too; a pattern, and repeatable",
         .list = &scrape->scraper.patterns},
        {"token-file", "FILE", "send the bearer token in FILE", .text = &scrape->http.token_path},
        {"ca-file", "FILE", "trust only the certificates in FILE", .text = &scrape->http.ca_path},
        {"timeout", "DURATION", "for a request (default: 10s), and a driver's round",
         .seconds = &cli->timeout},
        {"max-memory", "SIZE", "the service's limit, to give the time left",
         .bytes = &cli->max_memory},
        {0},
    };
    return plim_cli_parse(cli, PLIM_TABLES(rounds, own));
}

static int check_usage(struct scrape *scrape, struct plim_error *err)
{
    const struct plim_strings *urls = &scrape->cli->operands.words;
    struct plim_rounds *rounds = &scrape->rounds;
    if (urls->count == 0)
        return plim_error_set(err, -EINVAL, "name a URL, such as http://localhost:6060");
    if (rounds->drive == NULL && rounds->every == 0 && rounds->duration == 0)
        return plim_error_set(err, -EINVAL,
                              "say when to sample: --every 10s --for 1h, or --drive CMD");
    if (rounds->drive == NULL && rounds->every == 0)
        rounds->every =
            fmin(rounds->duration / (rounds->limit > 0 ? (double)rounds->limit : DEFAULT_SAMPLES),
                 LONGEST_DEFAULT_PERIOD_SECONDS);
    int rc = plim_rounds_check(rounds, err);
    for (size_t i = 0; rc == 0 && i < urls->count; i++)
        rc = plim_addresses_add(&scrape->addresses, urls->items[i], err);
    return rc;
}

/* The frame records cli->argv, so it must hold no secret from here on. */
static void redact_command(struct scrape *scrape)
{
    for (char *const *word = scrape->cli->argv; *word != NULL; word++) {
        char *copy = plim_redact(*word);
        plim_token_blot(&scrape->scraper.http.token, copy, strlen(copy));
        *PLIM_VEC_PUSH(&scrape->redacted) = copy;
    }
    *PLIM_VEC_PUSH(&scrape->redacted) = NULL;
    scrape->cli->argv = scrape->redacted.items;
}

static void create_services(struct scrape *scrape)
{
    struct plim_scraper *scraper = &scrape->scraper;
    scraper->config = &scrape->cli->config;
    scraper->reproduce = scrape->cli->report.command;
    scraper->memory_limit = scrape->cli->max_memory > 0 ? scrape->cli->max_memory : NAN;
    scraper->pattern_misses = plim_calloc(scraper->patterns.count, sizeof(struct plim_error));
    for (size_t i = 0; i < scraper->patterns.count; i++)
        plim_error_say(&scraper->pattern_misses[i], "--metric '%s' needs a URL that serves metrics",
                       scraper->patterns.items[i]);

    scrape->services = plim_calloc(scrape->addresses.count, sizeof *scrape->services);
    PLIM_VEC_EACH(const struct plim_address, address, &scrape->addresses) {
        size_t i = 0;
        while (i < scrape->service_count && strcmp(scrape->services[i].name, address->service) != 0)
            i++;
        if (i == scrape->service_count)
            plim_service_init(&scrape->services[scrape->service_count++], scraper,
                              &scrape->addresses, address->service);
    }
}

static struct plim_point present(const struct scrape *scrape)
{
    return (struct plim_point){plim_rounds_ops(&scrape->rounds),
                               plim_rounds_seconds(&scrape->rounds), NAN};
}

static void end_early(struct scrape *scrape, enum plim_ending ending, char *cause)
{
    free(scrape->cause);
    scrape->ending = ending;
    scrape->cause = cause;
}

static double seconds_left(const struct plim_rounds *rounds)
{
    const double seconds = plim_rounds_seconds(rounds);
    const double by_count = rounds->limit > 0 && rounds->done > 0
                                ? seconds * ((double)rounds->limit / (double)rounds->done - 1)
                                : NAN;
    return rounds->duration > 0 ? fmin(fmax(rounds->duration - seconds, 0), by_count) : by_count;
}

/* Whether there is a reason to go on. */
static bool keep_samples(struct scrape *scrape)
{
    bool alive = false;
    for (size_t i = 0; i < scrape->service_count; i++) {
        struct plim_service *service = &scrape->services[i];
        struct plim_error err;
        if (plim_journal_record(scrape->journal, service->life.position, &service->life.result,
                                seconds_left(&scrape->rounds), &err) < 0) {
            end_early(scrape, PLIM_ENDING_CUT_SHORT, plim_strdup("The samples could not be kept."));
            return false;
        }
        alive = alive || !service->given_up;
    }
    return alive;
}

static void greet_services(struct scrape *scrape)
{
    struct plim_rounds *rounds = &scrape->rounds;
    const double deadline =
        plim_now() + fmin(START_UP_SECONDS, rounds->duration > 0 ? rounds->duration : INFINITY);
    for (size_t i = 0; i < scrape->service_count; i++)
        plim_service_greet(&scrape->services[i],
                           (struct plim_point){plim_rounds_ops(rounds), 0, NAN}, deadline);
    plim_rounds_begin(rounds, plim_cli_workload_stdout(scrape->cli));
}

static void run_rounds(struct scrape *scrape)
{
    struct plim_rounds *rounds = &scrape->rounds;
    const double timeout = scrape->cli->timeout > 0 ? scrape->cli->timeout : INFINITY;
    struct plim_error err;
    int rc = 0;
    while (rc == 0 && keep_samples(scrape) && plim_rounds_remain(rounds)) {
        rc = plim_rounds_next(rounds, -1, plim_now() + timeout + 2 * rounds->every, &err);
        for (size_t i = 0; rc == 0 && i < scrape->service_count; i++)
            plim_service_sample(&scrape->services[i], present(scrape));
    }
    if (plim_interrupted() != 0) {
        end_early(scrape, PLIM_ENDING_CUT_SHORT,
                  plim_format("SIG%s ended the scrape.", sigabbrev_np(plim_interrupted())));
        plim_interrupt_clear();
    } else if (rc < 0) {
        end_early(scrape, PLIM_ENDING_FAILED, plim_format("The load failed: %s.", err.message));
    }
}

/* A gauge may first appear under load, so only the end shows that a name was wrong. */
static void check_patterns(struct scrape *scrape)
{
    bool heard = false;
    for (size_t i = 0; i < scrape->service_count; i++)
        heard = heard || scrape->services[i].life.samples > 0 || scrape->services[i].restarts > 0;
    for (size_t i = 0; heard && i < scrape->scraper.patterns.count; i++) {
        const char *miss = scrape->scraper.pattern_misses[i].message;
        if (*miss != '\0' && scrape->ending != PLIM_ENDING_FAILED)
            end_early(scrape, PLIM_ENDING_FAILED, plim_strdup(miss));
    }
}

static int scrape_services(struct scrape *scrape)
{
    struct plim_cli *cli = scrape->cli;
    struct plim_error err;
    if (!parse(scrape))
        return cli->status;
    if (check_usage(scrape, &err) < 0)
        return plim_cli_misuse(cli, "%s", err.message);
    scrape->http.timeout = cli->timeout > 0 ? cli->timeout : REQUEST_TIMEOUT_SECONDS;
    if (plim_http_init(&scrape->scraper.http, &scrape->http, &err) < 0)
        return plim_cli_fail(cli, "%s", err.message);
    redact_command(scrape);
    if (!plim_cli_begin(cli))
        return cli->status;
    if (plim_records_journal(cli, NULL, &scrape->journal, &err) < 0)
        return plim_cli_fail(cli, "%s", err.message);

    create_services(scrape);
    greet_services(scrape);
    run_rounds(scrape);
    check_patterns(scrape);
    for (size_t i = 0; i < scrape->service_count; i++)
        plim_service_conclude(&scrape->services[i], scrape->ending, scrape->cause,
                              plim_report_add(&cli->report, scrape->services[i].name));
    return plim_cli_finish(cli);
}

static int scrape_main(struct plim_cli *cli)
{
    char *const *argv = cli->argv;
    struct scrape scrape = {.cli = cli};
    const int status = scrape_services(&scrape);
    cli->argv = argv;
    for (size_t i = 0; i < scrape.service_count; i++)
        plim_service_fini(&scrape.services[i]);
    free(scrape.services);
    free(scrape.cause);
    free(scrape.scraper.pattern_misses);
    plim_strings_fini(&scrape.scraper.patterns);
    plim_http_fini(&scrape.scraper.http);
    plim_strings_fini(&scrape.redacted);
    plim_addresses_fini(&scrape.addresses);
    return status;
}

const struct plim_command plim_command_scrape = {
    .name = "scrape",
    .operands = "URL ...",
    .summary = "Judge a running service by its pprof and Prometheus endpoints",
    .details = "A URL serves a heap profile, a goroutine profile or Prometheus metrics. One\n"
               "without a path stands for /debug/pprof/heap, /debug/pprof/goroutine and\n"
               "/metrics. Ctrl-C ends the scrape and judges what it has seen.\n"
               "\n"
               "  plimsoll scrape localhost:6060 --every 30s --for 2h\n"
               "  plimsoll scrape localhost:6060 --drive './load 1000' --ops-per-round 1000\n",
    .takes = PLIM_JUDGES,
    .main = scrape_main,
};
