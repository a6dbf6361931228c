#include "harness/runs/store/history.h"
#include "harness/cli/commands.h"
#include "harness/cli/history_output.h"
#include "harness/cli/records.h"
#include "harness/util/outfile.h"

#include <errno.h>

static int write_json(const char *path, const struct plim_history_tracks *tracks,
                      struct plim_error *err)
{
    struct plim_outfile file;
    const int rc = plim_outfile_open(&file, path, err);
    if (rc < 0)
        return rc;
    plim_history_write_json(file.out, tracks);
    return plim_outfile_commit(&file, err);
}

static int read_tracks(const struct plim_cli *cli, const struct plim_history_query *query,
                       struct plim_history_tracks *tracks, struct plim_error *err)
{
    struct plim_store store;
    int64_t latest = 0;
    int rc = plim_store_open(&store, cli->store_path, PLIM_ACCESS_READ, err);
    if (rc == 0)
        rc = plim_store_find(&store, NULL, &latest, err);
    if (rc == 0)
        rc = plim_history_read(&store, query, tracks, err);
    plim_store_close(&store);
    if (rc < 0 || tracks->count > 0)
        return rc;
    const bool narrowed = query->names->count + query->figures->count > 0 || query->branch != NULL;
    return plim_error_set(err, -ENODATA, "%s",
                          narrowed ? "no stored run has figures of that name, series and branch"
                                   : "no stored run has figures: each failed or ended early");
}

static int show(struct plim_cli *cli, struct plim_history_query *query)
{
    query->tolerance = plim_records_tolerance(cli);
    const char *json = cli->outputs.paths[PLIM_FORMAT_JSON];
    struct plim_error err;
    struct plim_history_tracks tracks = {0};
    int rc = read_tracks(cli, query, &tracks, &err);
    if (rc == 0 && json != NULL)
        rc = write_json(json, &tracks, &err);
    if (rc == 0)
        plim_history_write_text(plim_outputs_take_stdout(&cli->outputs) ? stderr : stdout, &tracks);
    plim_history_tracks_fini(&tracks);
    return rc < 0 ? plim_cli_fail(cli, "%s", err.message) : 0;
}

static int history(struct plim_cli *cli)
{
    struct plim_strings figures = {0};
    struct plim_history_query query = {.names = &cli->operands.words, .figures = &figures};
    const struct plim_option options[] = {
        {"series", "NAME", "a series or glob (default: a baseline's figures)", .list = &figures},
        {"branch", "NAME", "only the runs of this branch", .text = &query.branch},
        {"last", "N", "only the newest N runs of each", .count = &query.last},
        {"tolerance", "SHARE", "the smallest change that is a step (default: 2%)",
         .text = &cli->tolerance},
        {"json", "FILE", "write every point as JSON ('-': standard output)",
         .text = &cli->outputs.paths[PLIM_FORMAT_JSON]},
        {0},
    };
    const bool ready = plim_cli_parse(cli, PLIM_TABLES(options)) && plim_cli_begin(cli);
    const int status = ready ? show(cli, &query) : cli->status;
    plim_strings_fini(&figures);
    return status;
}

const struct plim_command plim_command_history = {
    .name = "history",
    .operands = "[NAME | GLOB ...]",
    .summary = "Show how memory use has changed over the stored runs",
    .details = "It marks each step (a jump between two runs) and creep (a slow rise over many).\n"
               "Runs are put in the order of their commits, and compared only if they have the\n"
               "same operation count, parameters and allocator. Their seeds may differ. The exit\n"
               "status is 0 whatever it shows.\n",
    .takes = PLIM_TAKES_STORE | PLIM_TAKES_CONFIG,
    .main = history,
};
