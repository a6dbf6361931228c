#include "harness/testing/testing.h"
#include "harness/util/child.h"
#include "harness/util/intern.h"
#include "harness/util/interrupt.h"
#include "harness/util/outfile.h"
#include "harness/util/text.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define REPLACED "\xef\xbf\xbd"

static void interned_keys_keep_their_numbers_as_the_table_grows(void **state)
{
    (void)state;
    struct plim_intern table = {0};
    uint32_t number = 0;
    assert_false(plim_intern_find(&table, "", 0, &number));
    for (uint32_t pass = 0; pass < 2; pass++) {
        for (uint32_t key = 0; key < 5000; key++)
            assert_int_equal(plim_intern(&table, &key, sizeof key), key);
    }
    assert_true(plim_intern_find(&table, &(uint32_t){4321}, sizeof number, &number));
    assert_int_equal(number, 4321);
    assert_false(plim_intern_find(&table, &(uint32_t){5000}, sizeof number, &number));
    assert_ptr_equal(plim_intern_text(&table, "step"), plim_intern_text(&table, (char[]){"step"}));
    plim_intern_fini(&table);
}

static void printable_text_is_utf8_without_controls(void **state)
{
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x9a\xa2", "caf\xc3\xa9 \xf0\x9f\x9a\xa2"},
        {"a\tb\nc\033[2J", "a b" REPLACED "c" REPLACED "[2J"},
        {"\xc2\x9b", REPLACED},                       /* the one-character form of ESC [ */
        {"\xc0\xaf", REPLACED REPLACED},              /* overlong */
        {"\xed\xa0\x80", REPLACED REPLACED REPLACED}, /* a surrogate */
        {"cut \xe2\x82", "cut " REPLACED REPLACED},
        {NULL, ""},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        char *printable = plim_text_printable(cases[i][0]);
        assert_string_equal(printable, cases[i][1]);
        free(printable);
    }
}

static void a_shell_reads_a_quoted_word_back(void **state)
{
    static const char *const words[] = {"plain/x.so", "", "two words", "it's", "$HOME `id` *;\n#"};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(words); i++) {
        struct plim_text text;
        plim_text_shell_word(plim_text_begin(&text), words[i]);
        char *quoted = plim_text_end(&text);
        assert_string_equal(plim_test_expect(0, "printf %%s %s", quoted).out, words[i]);
        free(quoted);
    }
}

static void a_long_context_does_not_push_out_the_cause(void **state)
{
    (void)state;
    struct plim_error err;
    assert_int_equal(plim_error_set(&err, -EINVAL, "line %d is bad", 3), -EINVAL);
    plim_error_prefix(&err, "reading '%2000s'", "x");
    assert_true(plim_text_ends_with(err.message, ": line 3 is bad"));
}

static int write_file(const char *path, const char *text, struct plim_error *err)
{
    struct plim_outfile file;
    assert_int_equal(plim_outfile_open(&file, path, err), 0);
    fputs(text, file.out);
    return plim_outfile_commit(&file, err);
}

static void a_file_is_replaced_whole_or_not_at_all(void **state)
{
    (void)state;
    struct plim_error err;
    plim_test_expect(
        0, "mkdir out && echo old >out/real && chmod 600 out/real && ln -s real out/link");
    assert_int_equal(plim_outfile_check("out/new", &err), 0);

    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, limit.rlim_max});
    const int rc = write_file("out/link", "more than there is room for", &err);
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(rc, -EFBIG);
    assert_string_equal(plim_test_read("out/real"), "old\n");

    assert_int_equal(write_file("out/link", "new", &err), 0);
    assert_string_equal(plim_test_read("out/real"), "new");
    assert_string_equal(plim_test_expect(0, "cd out && stat -c '%%n %%A' $(ls -A)").out,
                        "link lrwxrwxrwx\nreal -rw-------\n");
}

static void a_process_gets_its_environment_and_gives_its_status(void **state)
{
    (void)state;
    setenv("PLIM_TEST_GONE", "1", 1);
    const struct plim_launch launch = {
        .argv = (const char *const[]){"sh", "-c", "exit $PLIM_TEST_SET$PLIM_TEST_GONE", NULL},
        .env = (const char *const[]){"PLIM_TEST_SET=7", "PLIM_TEST_GONE", NULL},
    };
    struct plim_error err;
    int status = 0;
    assert_int_equal(plim_child_run(&launch, INFINITY, &status, &err), 0);
    assert_int_equal(WEXITSTATUS(status), 7);
}

static void a_missing_or_overdue_program_is_an_error(void **state)
{
    (void)state;
    struct plim_error err;
    int status = 0;
    struct plim_launch launch = {.argv = (const char *const[]){"./absent", NULL}};
    assert_int_equal(plim_child_run(&launch, INFINITY, &status, &err), -ENOENT);
    assert_contains(err.message, "cannot start './absent'");
    launch.argv = (const char *const[]){"sleep", "600", NULL};
    assert_int_equal(plim_child_run(&launch, plim_now(), &status, &err), -ETIMEDOUT);
    assert_int_equal(WTERMSIG(status), SIGKILL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interned_keys_keep_their_numbers_as_the_table_grows),
        cmocka_unit_test(printable_text_is_utf8_without_controls),
        cmocka_unit_test(a_shell_reads_a_quoted_word_back),
        cmocka_unit_test(a_long_context_does_not_push_out_the_cause),
        cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(a_process_gets_its_environment_and_gives_its_status),
        cmocka_unit_test(a_missing_or_overdue_program_is_an_error),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
