/* What the test suites share: cmocka itself, a scratch folder, and running the real program. */
#ifndef PLIM_TESTING_TESTING_H
#define PLIM_TESTING_TESTING_H

#include "harness/util/memory.h"

#include <jansson.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#include <cmocka.h>

/*
 * A test's or a group's setup and teardown: makes an empty folder the current one, and removes it.
 * The teardown also frees all that the functions below have returned.
 */
int plim_test_enter_scratch(void **state);
int plim_test_leave_scratch(void **state);

struct plim_test_run {
    int status; /* as a shell gives it */
    const char *out;
    const char *err;
};

/* Runs a command line with sh, with the plimsoll of this build first in PATH. */
PLIM_PRINTF(1, 2) struct plim_test_run plim_test_sh(const char *format, ...);

/* The same, but fails the test, showing the output, unless the command ends with `status`. */
PLIM_PRINTF(2, 3) struct plim_test_run plim_test_expect(int status, const char *format, ...);

void plim_test_write(const char *path, const char *text);
const char *plim_test_read(const char *path);

/* Skips the test, with a message, if `program` is not in PATH. */
void plim_test_need(const char *program);

/* Fails the test unless `text` is JSON. */
json_t *plim_test_json(const char *text);

/*
 * The value at a path such as "results/0/series/heap_bytes/per_op". In an array, a word picks the
 * element with that "name", and ':' stands for a slash in it. `find` gives NULL if there is none;
 * the others fail the test.
 */
json_t *plim_test_find(json_t *root, const char *path);
const char *plim_test_string(json_t *root, const char *path);
double plim_test_number(json_t *root, const char *path);

#define assert_contains(text, part) plim_test_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) plim_test_contains(text, part, false, __FILE__, __LINE__)
#define assert_near(got, want, margin) plim_test_near(got, want, margin, __FILE__, __LINE__)

void plim_test_contains(const char *text, const char *part, bool wanted, const char *file,
                        int line);
void plim_test_near(double got, double want, double margin, const char *file, int line);

#endif
