/* Each input is tried as a whole plimsoll.yaml, and as each kind of quantity. */
#include "harness/config/config.h"
#include "harness/testing/fuzz.h"
#include "harness/util/infile.h"
#include "harness/util/units.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static void try_quantities(const char *text)
{
    struct plim_error err;
    double value = 0;
    uint64_t count = 0;
    if (plim_parse_size(text, &value, &err) == 0)
        assert(isfinite(value) && value >= 0 && plim_show_bytes(value).text[0] != '?');
    if (plim_parse_duration(text, &value, &err) == 0)
        assert(isfinite(value) && value >= 0 && plim_show_duration(value).text[0] != '?');
    if (plim_parse_number(text, &value, &err) == 0)
        assert(isfinite(value) && plim_show_number(value).text[0] != '?');
    plim_parse_count(text, &count, &err);
}

static void try_config(const char *text)
{
    struct plim_error err;
    struct plim_config config;
    if (plim_config_parse("fuzz.yaml", text, 0, &config, &err) < 0)
        return;
    PLIM_VEC_EACH(const struct plim_budget, budget, &config.budgets)
        assert(budget->reason != NULL && (budget->max >= 0 || budget->per_op >= 0));
    PLIM_VEC_EACH(const struct plim_allowance, allowance, &config.allowances)
        assert(allowance->reason != NULL &&
               (allowance->function != NULL || allowance->file != NULL));
    plim_config_fini(&config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plim_error err;
    char *text = NULL;
    if (plim_infile_decode(data, size, &text, &err) == 0) {
        try_quantities(text);
        try_config(text);
        free(text);
    }
    return 0;
}
