#include "harness/sources/watch/tests/watching.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

json_t *first_result(json_t *report)
{
    json_t *result = plim_test_find(report, "results/0");
    assert_non_null(result);
    return result;
}

void assert_blamed(json_t *result, const char *series, const char *source)
{
    const char *marked =
        plim_test_expect(0, "grep -n -F '/* blamed */' '" FIXTURE_SOURCES "/%s'", source).out;
    json_t *sites = plim_test_find(result, "sites");
    for (size_t i = 0; i < json_array_size(sites); i++) {
        json_t *site = json_array_get(sites, i);
        if (strcmp(plim_test_string(site, "series"), series) == 0) {
            assert_contains(plim_test_string(site, "file"), source);
            assert_near(plim_test_number(site, "line"), strtod(marked, NULL), 0);
            return;
        }
    }
    fail_msg("%s has no site: %s", series, plim_test_string(result, "reason"));
}

void need_root(void)
{
    if (geteuid() != 0) {
        print_message("skipped: it changes user, which takes root\n");
        skip();
    }
}
