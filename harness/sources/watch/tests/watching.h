/* What the suites of `plimsoll watch` share. */
#ifndef PLIM_SOURCES_WATCH_TESTS_WATCHING_H
#define PLIM_SOURCES_WATCH_TESTS_WATCHING_H

#include "harness/testing/testing.h"

#define FIXTURE_SOURCES PLIM_SOURCE_DIR "/harness/sources/watch/tests/fixtures"
#define SERVER "'" FIXTURES "/server'"
#define WATCH "plimsoll watch --no-store --json - "
/* The options that drive fixtures/server.c. */
#define POKED "--drive \"" SERVER " poke\" --ops-per-round 100 --rounds 30 "

#define WATCH_TEST(name) \
    cmocka_unit_test_setup_teardown(name, plim_test_enter_scratch, plim_test_leave_scratch)

/* The JSON of a command line that must end with `status`. */
#define report_of(status, ...) plim_test_json(plim_test_expect(status, __VA_ARGS__).out)

/* Fails unless the worst site of `series` in `result` is the line that `source` marks as blamed. */
void assert_blamed(json_t *result, const char *series, const char *source);

/* The first result, which must be there. */
json_t *first_result(json_t *report);

/* Skips the test, with a message, unless it runs as root. */
void need_root(void);

#endif
