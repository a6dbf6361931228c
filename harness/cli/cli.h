/*
 * The frame of a command. One that judges goes:
 *
 *     if (!plim_cli_parse(cli, options) || !plim_cli_begin(cli))
 *         return cli->status;
 *     plim_measure(source, &plan, &cli->report);
 *     return plim_cli_finish(cli);
 */
#ifndef PLIM_CLI_CLI_H
#define PLIM_CLI_CLI_H

#include "harness/cli/options.h"
#include "harness/cli/outputs.h"
#include "harness/config/config.h"
#include "harness/model/result.h"

struct plim_cli;
struct plim_records;

/* The groups of options that commands share. */
enum plim_shared_options {
    PLIM_TAKES_OUTPUTS = 1 << 0,  /* --json and the other formats, and --inconclusive */
    PLIM_TAKES_STORE = 1 << 1,    /* --store */
    PLIM_TAKES_CONFIG = 1 << 2,   /* --config */
    PLIM_TAKES_BASELINE = 1 << 3, /* --baseline, --tolerance */
    PLIM_TAKES_KEEPING = 1 << 4,  /* --no-store; without it, a command's report is kept */
    PLIM_TAKES_LIMITS = 1 << 5,   /* --timeout, --max-memory */
    PLIM_TAKES_PROGRAM = 1 << 6,  /* its options end at the first operand */
    PLIM_TAKES_JOBS = 1 << 7,     /* --jobs */
    PLIM_JUDGES = PLIM_TAKES_OUTPUTS | PLIM_TAKES_STORE | PLIM_TAKES_CONFIG | PLIM_TAKES_BASELINE |
                  PLIM_TAKES_KEEPING,
};

struct plim_command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;  /* one short line */
    const char *details;  /* the rest of its help, in lines of up to 80 columns */
    unsigned takes;       /* of enum plim_shared_options */
    int (*main)(struct plim_cli *cli);
};

/* One invocation. main() makes it and releases it. */
struct plim_cli {
    const struct plim_command *command;
    char *const *argv; /* the words after the command's name, ending at NULL */
    struct plim_operands operands;
    int status; /* to exit with, once parse or begin has answered false */

    struct plim_outputs outputs;
    const char *inconclusive;
    const char *config_path;
    const char *store_path; /* NULL for the default */
    bool no_store;
    const char *baseline_path;
    const char *tolerance; /* as typed; plim_cli_begin puts it into `config` */
    double timeout;        /* seconds for each workload; 0 if not given */
    double max_memory;     /* bytes; 0 if not given */
    uint64_t jobs;

    struct plim_config config;
    struct plim_records *records;
    struct plim_report report;
};

/*
 * Reads the shared options and the command's own, which are a list of tables that ends at NULL:
 * PLIM_TABLES(own) or PLIM_TABLES(own, more). False after --help or a mistake, which it prints.
 */
bool plim_cli_parse(struct plim_cli *cli, const struct plim_option *const *tables);
#define PLIM_TABLES(...) ((const struct plim_option *const[]){__VA_ARGS__, NULL})

/*
 * Does before the work all that could fail after it: checks the output paths, and opens the
 * configuration, the baseline and the store. From here on signals are caught (interrupt.h).
 */
bool plim_cli_begin(struct plim_cli *cli);

/* Where a workload's standard output goes, as a plim_launch takes it. */
int plim_cli_workload_stdout(const struct plim_cli *cli);

/* Adds " --NAME VALUE" to a command that it may replace, unless either of the two is NULL. */
void plim_cli_append_option(char **command, const char *name, const char *value);
/* Adds the shared options that bear on a verdict. */
void plim_cli_complete_reproduce(const struct plim_cli *cli, char **command);

/* Compares, keeps and writes a freshly judged cli->report. Returns the exit status. */
int plim_cli_finish(struct plim_cli *cli);
/* Only writes cli->report, to the terminal and in the formats asked for. Returns the status. */
int plim_cli_publish(struct plim_cli *cli);

/* Each prints a message and returns status 2; `misuse` adds where to find help. */
PLIM_PRINTF(2, 3) int plim_cli_fail(struct plim_cli *cli, const char *format, ...);
PLIM_PRINTF(2, 3) int plim_cli_misuse(struct plim_cli *cli, const char *format, ...);
/* Says that a signal ended the command, and returns 128 + the signal. */
int plim_cli_interrupted(struct plim_cli *cli);

void plim_cli_fini(struct plim_cli *cli);

#endif
