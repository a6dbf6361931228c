#include "harness/runs/baseline/compare.h"
#include "harness/cli/commands.h"
#include "harness/cli/records.h"
#include "harness/measure/so_far.h"
#include "harness/symbols/symbols.h"

#include <errno.h>
#include <stdlib.h>

/* Drops what an earlier comparison concluded, and keeps the history. */
static void judge_afresh(struct plim_result *result, const struct plim_config *config)
{
    const struct plim_history history = result->history;
    result->history = (struct plim_history){0};
    plim_judge_so_far(result, config);
    result->history = history;
}

static int compare_reports(struct plim_cli *cli, const struct plim_report *earlier,
                           struct plim_error *err)
{
    struct plim_baseline baseline = {0};
    plim_baseline_update(&baseline, earlier);
    char *against = plim_format("run %lld", (long long)earlier->run);

    size_t shared = 0;
    plim_strings_fini(&cli->report.notes);
    PLIM_VEC_EACH(struct plim_result, result, &cli->report.results) {
        judge_afresh(result, &cli->config);
        shared += plim_compare(&baseline, against, result, plim_records_tolerance(cli)) !=
                  PLIM_OUTCOME_NEW;
        plim_excerpts_attach(result);
    }
    plim_compare_note_missing(&baseline, against, &cli->report);

    int rc = 0;
    if (baseline.entries.count == 0)
        rc = plim_error_set(err, -ENODATA, "%s has no figures: it failed or ended early", against);
    else if (shared == 0)
        rc = plim_error_set(err, -ENODATA, "%s and run %lld have no workload in common", against,
                            (long long)cli->report.run);
    free(against);
    plim_baseline_fini(&baseline);
    return rc;
}

static int compare(struct plim_cli *cli)
{
    const struct plim_option options[] = {
        {"tolerance", "SHARE", "how far above A is accepted (default: 2%)",
         .text = &cli->tolerance},
        {0},
    };
    if (!plim_cli_parse(cli, PLIM_TABLES(options)))
        return cli->status;
    if (cli->operands.words.count != 2)
        return plim_cli_misuse(cli, "compare takes two runs, as in 'compare previous latest'");
    if (!plim_cli_begin(cli))
        return cli->status;

    struct plim_error err;
    struct plim_report earlier = {0};
    int rc = plim_records_recall(cli, cli->operands.words.items[0], &earlier, &err);
    if (rc == 0)
        rc = plim_records_recall(cli, cli->operands.words.items[1], &cli->report, &err);
    if (rc == 0)
        rc = compare_reports(cli, &earlier, &err);
    plim_report_fini(&earlier);
    return rc < 0 ? plim_cli_fail(cli, "%s", err.message) : plim_cli_publish(cli);
}

const struct plim_command plim_command_compare = {
    .name = "compare",
    .operands = "A B",
    .summary = "Hold stored run B to the figures of stored run A",
    .details = "Each is a run's number, 'latest' or 'previous'; a branch or a commit, for its\n"
               "latest run; or the path of another store. A takes the place of a baseline.\n",
    .takes = PLIM_TAKES_OUTPUTS | PLIM_TAKES_STORE | PLIM_TAKES_CONFIG,
    .main = compare,
};
