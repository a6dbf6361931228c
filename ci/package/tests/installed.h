/* For tests that use an installed Plimsoll as a user does. They run in a scratch folder. */
#ifndef PLIM_PACKAGE_TESTS_INSTALLED_H
#define PLIM_PACKAGE_TESTS_INSTALLED_H

#include "harness/testing/testing.h"

#define PLIM_PACKAGE_FIXTURES PLIM_SOURCE_DIR "/ci/package/tests/fixtures"

/* Installs the build that is under test, and then moves the tree to `prefix`. */
void plim_installed_make(const char *prefix);

/* Runs a command line that finds the tree at `prefix`, and fails unless it ends with `status`. */
struct plim_test_run plim_installed_expect(const char *prefix, int status, const char *command);

/* The tree must name no other, and must run bundled scenarios and a user's, red and green. */
void plim_installed_check(const char *prefix);

/* Builds fixtures/parent, which is configured in build/, and checks its tests and its settings. */
void plim_installed_check_parent(const char *build_type);

#endif
