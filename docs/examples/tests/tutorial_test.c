/* Types the tutorial's commands into a copy of the installed example. */
#include "ci/package/tests/installed.h"

#include <stdlib.h>
#include <string.h>

#define TUTORIAL PLIM_SOURCE_DIR "/docs/tutorial.md"

/* Times and sensitivities vary, so every number but that of a line is masked. */
#define MASK "sed -E 's/(^|[^:0-9])[0-9][0-9.,]*( m?s$)?/\\1N/g'"

static int copy_example(void **state)
{
    const int rc = plim_test_enter_scratch(state);
    if (rc == 0) {
        plim_installed_make("p");
        plim_test_expect(0, "cp -r p/share/doc/plimsoll/examples/sessions . && "
                            "cp -r sessions unfixed");
    }
    return rc;
}

static void type(const char *command, const char *shown)
{
    const bool red = strstr(shown, "Failed") != NULL || strstr(shown, "FAILED") != NULL;
    char *line = plim_format("cd sessions && { %s; } 2>&1", command);
    const char *printed = plim_installed_expect("p", red ? 1 : 0, line).out;
    free(line);
    plim_test_write("printed", printed);
    plim_test_write("shown", shown);
    const char *untrue = plim_test_sh(MASK " printed >masked; " MASK " shown | "
                                           "grep -vxF -e ... -f masked")
                             .out;
    if (untrue[0] != '\0') {
        fputs(printed, stderr);
        fail_msg("docs/tutorial.md shows what '%s' did not print:\n%s", command, untrue);
    }
}

static void the_commands_print_what_is_shown(void **state)
{
    (void)state;
    plim_test_need("git");
    plim_test_need("patch");
    plim_test_expect(0, "git init --quiet sessions");
    const char *blocks =
        plim_test_expect(0, "echo; sed -n '/^```console$/,/^```$/{/^```/!p}' '" TUTORIAL "'").out;
    assert_contains(blocks, "\n$ plimsoll run");
    for (const char *at = strstr(blocks, "\n$ "); at != NULL;) {
        const char *start = at + strlen("\n$ ");
        const char *shown = strchr(start, '\n');
        at = strstr(shown, "\n$ ");
        char *command = plim_memdup(start, (size_t)(shown - start));
        char *output =
            plim_memdup(shown + 1, at != NULL ? (size_t)(at - shown) : strlen(shown + 1));
        type(command, output);
        free(output);
        free(command);
    }
}

static void the_code_shown_is_the_examples(void **state)
{
    (void)state;
    const char *foreign = plim_test_sh("cat unfixed/* >all; "
                                       "sed -nE '/^```(c|cmake|diff)$/,/^```$/{/^```/!p}' "
                                       "'" TUTORIAL "' | tee code | grep -vxFf all")
                              .out;
    assert_contains(plim_test_read("code"), "PLIM_SCENARIO");
    assert_string_equal(foreign, "");
}

static void before_the_fix_ctest_fails_all_three_checks(void **state)
{
    (void)state;
    plim_installed_expect("p", 0,
                          "cmake -S unfixed -B red -DCMAKE_BUILD_TYPE=Release && "
                          "cmake --build red");
    plim_test_expect(8, "ctest --test-dir red --output-on-failure >log");
    assert_contains(plim_test_read("log"), "3 tests failed out of 3");
    assert_string_equal(plim_test_sh("grep -c '^  heap_bytes grows.*sessions.c:20' log").out,
                        "3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_commands_print_what_is_shown),
        cmocka_unit_test(the_code_shown_is_the_examples),
        cmocka_unit_test(before_the_fix_ctest_fails_all_three_checks),
    };
    return cmocka_run_group_tests(tests, copy_example, plim_test_leave_scratch);
}
