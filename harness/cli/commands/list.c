#include "harness/cli/commands.h"
#include "harness/cli/selection.h"
#include "harness/util/text.h"

#include <stdlib.h>

static void print_row(int indent, const char *label, const char *help)
{
    enum {
        HELP_COLUMN = 34
    };
    char *shown_label = plim_text_printable(label);
    char *shown_help = plim_text_printable(help);
    const int width = printf("%*s%s", indent, "", shown_label);
    const int gap = width + 2 > HELP_COLUMN ? 2 : HELP_COLUMN - width;
    printf("%*s%s\n", shown_help[0] != '\0' ? gap : 0, "", shown_help);
    free(shown_label);
    free(shown_help);
}

static void print_scenario(const struct plim_entry *scenario)
{
    print_row(0, scenario->name, scenario->summary);
    PLIM_VEC_EACH(const struct plim_knob, fault, &scenario->faults) {
        char *label = plim_format("--fault %s", fault->name);
        print_row(2, label, fault->help);
        free(label);
    }
    PLIM_VEC_EACH(const struct plim_knob, param, &scenario->params) {
        char *label = plim_format("--set %s=%.15g", param->name, param->value);
        print_row(2, label, param->help);
        free(label);
    }
}

static int list(struct plim_cli *cli)
{
    const struct plim_option none[] = {{0}};
    struct plim_selection selection = {0};
    if (plim_cli_parse(cli, PLIM_TABLES(none)) && plim_cli_begin(cli) &&
        plim_select(cli, &selection)) {
        PLIM_VEC_EACH(const struct plim_job, job, &selection.jobs) {
            if (job != selection.jobs.items)
                putchar('\n');
            if (job->scenario->load_error != NULL)
                plim_cli_fail(cli, "%s", job->scenario->load_error);
            else
                print_scenario(job->scenario);
        }
    }
    plim_selection_fini(&selection);
    return cli->status;
}

const struct plim_command plim_command_list = {
    .name = "list",
    .operands = PLIM_SCENARIO_OPERANDS,
    .summary = "List scenarios, with their faults and parameters",
    .details = "With no operand it lists the bundled scenarios. Parameters show their defaults.\n",
    .main = list,
};
