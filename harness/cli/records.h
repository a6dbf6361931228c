/* What a command holds of other runs: the baseline to compare with, and the store to add to. */
#ifndef PLIM_CLI_RECORDS_H
#define PLIM_CLI_RECORDS_H

#include "harness/cli/cli.h"

/*
 * Before the work: reads the baseline if one is named, and for a command that keeps its runs opens
 * the store and fills in the report's commit, branch and source root.
 */
int plim_records_open(struct plim_cli *cli, struct plim_error *err);

/* Whether a judged result is above the baseline. It changes nothing, and any thread may call it. */
bool plim_records_regressed(const struct plim_cli *cli, const struct plim_result *result);

/* Compares each result of the report with the baseline, if there is one. */
void plim_records_compare(struct plim_cli *cli);

/* Adds the report to the store, if it is to be kept, and gives each result its history. */
int plim_records_keep(struct plim_cli *cli, struct plim_error *err);

/* Harmless if nothing is open. */
void plim_records_close(struct plim_cli *cli);

#endif
