/* Running the test scenarios through the real program and probe. */
#ifndef PLIM_SOURCES_SCENARIO_TESTS_RUNS_H
#define PLIM_SOURCES_SCENARIO_TESTS_RUNS_H

#include "harness/testing/testing.h"
#include "harness/util/text.h"

#define FIXTURES PLIM_BUILD_DIR "/harness/sources/scenario/tests"
#define JEMALLOC_WITHOUT(control)                                                         \
    "JEMALLOC_LACKS=" control " LD_PRELOAD=libjemalloc.so.2 PLIMSOLL_JEMALLOC='" FIXTURES \
    "/lesser_jemalloc.so' "
#define RUN "plimsoll run --no-store --json - "

/* The only result of `plimsoll run MODULE.so ARGUMENTS`, which must end with `status`. */
static inline json_t *run_one(int status, const char *module, const char *arguments)
{
    json_t *report = plim_test_json(
        plim_test_expect(status, RUN "'" FIXTURES "/%s.so' %s", module, arguments).out);
    assert_int_equal(json_array_size(plim_test_find(report, "results")), 1);
    return plim_test_find(report, "results/0");
}

/* The worst site of `series` must be in `function`, on a line that is marked as guilty. */
static inline json_t *assert_blamed(json_t *result, const char *series, const char *function)
{
    json_t *sites = plim_test_find(result, "sites");
    size_t i = 0;
    while (i < json_array_size(sites) &&
           !plim_text_equal(plim_test_string(json_array_get(sites, i), "series"), series))
        i++;
    json_t *site = json_array_get(sites, i);
    if (site == NULL)
        fail_msg("no site for %s: %s", series, plim_test_string(result, "reason"));
    assert_string_equal(plim_test_string(site, "function"), function);
    assert_contains(plim_test_expect(0, "sed -n '%.0fp' '%s'", plim_test_number(site, "line"),
                                     plim_test_string(site, "file"))
                        .out,
                    "guilty");
    return site;
}

#endif
