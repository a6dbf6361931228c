#include "harness/runs/store/merge.h"
#include "harness/cli/commands.h"
#include "harness/cli/records.h"

static int merge(struct plim_cli *cli)
{
    if (!plim_cli_parse(cli, PLIM_TABLES(NULL)))
        return cli->status;
    if (cli->operands.words.count == 0)
        return plim_cli_misuse(cli, "name the stores of the shards");

    struct plim_error err;
    struct plim_report merged = {0};
    struct plim_origin origin = {0};
    const int rc = plim_merge(&cli->operands.words, &merged, &origin, &err);
    if (rc < 0)
        plim_cli_fail(cli, "%s", err.message);
    const bool ready = rc == 0 && plim_cli_begin(cli);
    if (ready)
        plim_records_adopt(cli, &merged, &origin);
    plim_report_fini(&merged);
    plim_origin_fini(&origin);
    if (!ready)
        return cli->status;

    const int kept = plim_records_keep(cli, &err);
    const int status = plim_cli_publish(cli);
    return kept < 0 ? plim_cli_fail(cli, "%s", err.message) : status;
}

const struct plim_command plim_command_merge = {
    .name = "merge",
    .operands = "STORE ...",
    .summary = "Join the stores of a sharded run into one verdict",
    .details = "Every shard must be there, finished, and of the same commit and split. The\n"
               "stores are only read. The whole is kept as one run in --store, and merging the\n"
               "same shards again adds nothing.\n",
    .takes = PLIM_TAKES_OUTPUTS | PLIM_TAKES_STORE | PLIM_TAKES_KEEPING,
    .main = merge,
};
