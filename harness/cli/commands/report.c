#include "harness/cli/commands.h"
#include "harness/cli/records.h"

static int report(struct plim_cli *cli)
{
    if (!plim_cli_parse(cli, PLIM_TABLES(NULL)))
        return cli->status;
    const struct plim_strings *words = &cli->operands.words;
    if (words->count > 1)
        return plim_cli_misuse(cli, "report takes one run, and '%s' is a second", words->items[1]);
    if (!plim_cli_begin(cli))
        return cli->status;

    struct plim_error err;
    if (plim_records_recall(cli, words->count > 0 ? words->items[0] : NULL, &cli->report, &err) < 0)
        return plim_cli_fail(cli, "%s", err.message);
    return plim_cli_publish(cli);
}

const struct plim_command plim_command_report = {
    .name = "report",
    .operands = "[RUN]",
    .summary = "Show a stored run again, in any format",
    .details = "RUN is a run's number, 'latest' (the default) or 'previous'; a branch or a\n"
               "commit, for its latest run; or the path of another store. A run that was killed\n"
               "or is still going on is judged by what it has recorded. The exit status is the\n"
               "run's.\n",
    .takes = PLIM_TAKES_OUTPUTS | PLIM_TAKES_STORE | PLIM_TAKES_CONFIG,
    .main = report,
};
