#include "harness/sources/scenario/soak.h"
#include "harness/cli/batch.h"
#include "harness/cli/commands.h"
#include "harness/cli/records.h"
#include "harness/util/interrupt.h"

#include <stdlib.h>

enum {
    DEFAULT_JOBS = 64,
    /* For all replays after a signal: whoever sent SIGTERM may soon send SIGKILL. */
    LAST_LOOK_SECONDS = 10,
};

struct campaign {
    struct plim_batch batch; /* first, so that the batch's callbacks lead back here */
    struct plim_selection selection;
    double seconds;
    bool is_virtual;
    const char *metrics_path;
    struct plim_soak *soaks; /* by job */
};

/* In wall time, jobs that cannot all run at once take turns, and the turns share --for. */
static void plan(struct campaign *campaign)
{
    const size_t count = campaign->selection.jobs.count;
    const size_t at_once = campaign->batch.cli->jobs;
    const size_t turns = campaign->is_virtual || count == 0 ? 1 : 1 + (count - 1) / at_once;
    const double seconds = campaign->seconds / (double)turns;
    campaign->soaks = plim_calloc(count, sizeof *campaign->soaks);
    for (size_t i = 0; i < count; i++) {
        const size_t later_turns = campaign->is_virtual ? 0 : turns - 1 - i / at_once;
        campaign->soaks[i] = (struct plim_soak){
            .job = &campaign->selection.jobs.items[i],
            .options = &campaign->batch.options,
            .seconds = seconds,
            .clock = campaign->is_virtual ? PLIM_CLOCK_VIRTUAL : PLIM_CLOCK_WALL,
            .seconds_after = seconds * (double)later_turns,
            .position = i,
        };
    }
}

static bool begin(const struct plim_batch *batch)
{
    const struct campaign *campaign = (const struct campaign *)batch;
    struct plim_cli *cli = batch->cli;
    for (size_t i = 0; i < cli->report.results.count; i++) {
        struct plim_result *result = &cli->report.results.items[i];
        if (campaign->soaks[i].job->scenario->load_error == NULL)
            plim_soak_describe(&campaign->soaks[i], &result->recording);
        plim_result_conclude(result, PLIM_INCONCLUSIVE, "The soak ended before its turn came.");
    }
    struct plim_error err;
    struct plim_journal *journal = NULL;
    if (plim_records_journal(cli, campaign->metrics_path, &journal, &err) < 0) {
        plim_cli_fail(cli, "%s", err.message);
        return false;
    }
    for (size_t i = 0; i < cli->report.results.count; i++)
        campaign->soaks[i].journal = journal;
    return true;
}

static void measure(const struct plim_batch *batch, const struct plim_job *job,
                    struct plim_result *result)
{
    const struct campaign *campaign = (const struct campaign *)batch;
    struct plim_soak *soak = &campaign->soaks[job - campaign->selection.jobs.items];
    plim_soak_run(soak, result);
    if (plim_interrupted() == 0)
        plim_soak_blame(soak, result);
}

/* The signal ended the load. Another one ends this too, and there is still a verdict. */
static void take_a_last_look(struct campaign *campaign)
{
    struct plim_report *report = &campaign->batch.cli->report;
    const double deadline = plim_now() + LAST_LOOK_SECONDS;
    plim_interrupt_clear();
    for (size_t i = 0; i < report->results.count && plim_interrupted() == 0; i++) {
        campaign->batch.options.timeout = deadline - plim_now();
        if (campaign->batch.options.timeout > 0 && report->results.items[i].verdict == PLIM_GROWING)
            plim_soak_blame(&campaign->soaks[i], &report->results.items[i]);
    }
}

static bool parse(struct plim_cli *cli, struct campaign *campaign)
{
    uint64_t jobs = DEFAULT_JOBS;
    const struct plim_option options[] = {
        {"for", "DURATION", "how long to run, such as 8h", .seconds = &campaign->seconds},
        {"virtual", NULL, "count --for on the scenario's clock", .flag = &campaign->is_virtual},
        {"metrics", "FILE", "keep a Prometheus textfile current", .text = &campaign->metrics_path},
        PLIM_SETTING_OPTIONS(&campaign->selection),
        {"ops", "N", "operations in two cycles (default: as for run)",
         .count = &campaign->selection.ops},
        PLIM_SHARD_OPTIONS(&campaign->selection),
        {"timeout", "DURATION", "give up on one step, drain or replay after this long",
         .seconds = &cli->timeout},
        {"max-memory", "SIZE", "stop a scenario that holds more than this",
         .bytes = &cli->max_memory},
        {"jobs", "N", "scenarios at a time (default: 64)", 'j', .count = &jobs},
        {0},
    };
    if (!plim_cli_parse(cli, PLIM_TABLES(options)))
        return false;
    cli->jobs = jobs;
    if (campaign->seconds == 0)
        plim_cli_misuse(cli, "say how long to run, as in --for 8h");
    return campaign->seconds > 0;
}

static int run_campaign(struct plim_cli *cli, struct campaign *campaign)
{
    if (!parse(cli, campaign) || !plim_cli_begin(cli) || !plim_select(cli, &campaign->selection))
        return cli->status;
    campaign->batch = plim_batch_for(cli);
    campaign->batch.begin = begin;
    campaign->batch.measure = measure;
    plan(campaign);
    if (!plim_batch_run(&campaign->batch, &campaign->selection)) {
        if (cli->status == PLIM_STATUS_ERROR)
            return cli->status;
        take_a_last_look(campaign);
    }
    return plim_cli_finish(cli);
}

static int soak(struct plim_cli *cli)
{
    struct campaign campaign = {0};
    const int status = run_campaign(cli, &campaign);
    plim_selection_fini(&campaign.selection);
    free(campaign.soaks);
    return status;
}

const struct plim_command plim_command_soak = {
    .name = "soak",
    .operands = PLIM_SCENARIO_OPERANDS " --for DURATION",
    .summary = "Run scenarios for hours, under steady, burst and idle load",
    .details = "With no operand it runs all the bundled scenarios, side by side. Samples are\n"
               "committed as they come, so 'plimsoll report' can judge a soak that is still\n"
               "going on or was killed. SIGINT and SIGTERM end it with a verdict. A scenario may\n"
               "hold 2 GiB, unless --max-memory says otherwise.\n\n"
               "  plimsoll soak --for 8h --metrics plimsoll.prom\n"
               "  plimsoll soak workqueue/resync --for 24h --virtual\n",
    .takes = PLIM_JUDGES,
    .main = soak,
};
