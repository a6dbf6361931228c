#include "harness/config/config.h"

#include "harness/testing/testing.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char whole_file[] = "# Rules of this project\n"
                                 "tolerance: 2%\n"
                                 "wrappers: [pool_get, src/arena.c]\n"
                                 "budgets:\n"
                                 "  - scenario: workqueue/*\n"
                                 "    max: 64k\n"
                                 "    reason: &limit the container's limit\n"
                                 "  - {series: timers, max: 10k, per_op: 0.001, reason: *limit}\n"
                                 "allowances:\n"
                                 "  - function: intern_name\n"
                                 "    file: names.c\n"
                                 "    per_op: 16 B\n"
                                 "    expires: 2027-03-31\n"
                                 "    reason: |\n"
                                 "      names are\n"
                                 "      never freed\n";

static void check_whole_file(void)
{
    struct plim_config config;
    struct plim_error err = {""};
    if (plim_config_load(NULL, 7, &config, &err) < 0)
        fail_msg("%s", err.message);
    assert_string_equal(config.path, "plimsoll.yaml");
    assert_int_equal(config.now, 7);
    assert_true(config.has_tolerance);
    assert_near(config.tolerance, 0.02, 1e-12);
    assert_int_equal(config.wrappers.count, 2);
    assert_string_equal(config.wrappers.items[1], "src/arena.c");

    assert_int_equal(config.budgets.count, 2);
    const struct plim_budget *budgets = config.budgets.items;
    assert_string_equal(budgets[0].scenario, "workqueue/*");
    assert_string_equal(budgets[0].series, "heap_bytes");
    assert_near(budgets[0].max, 65536, 0);
    assert_true(isnan(budgets[0].per_op));
    assert_int_equal(budgets[0].expires, 0);
    assert_int_equal(budgets[0].line, 5);
    assert_null(budgets[1].scenario);
    assert_near(budgets[1].max, 10000, 0);
    assert_near(budgets[1].per_op, 0.001, 0);
    assert_string_equal(budgets[1].reason, "the container's limit");

    assert_int_equal(config.allowances.count, 1);
    const struct plim_allowance *allowance = config.allowances.items;
    assert_string_equal(allowance->function, "intern_name");
    assert_string_equal(allowance->file, "names.c");
    assert_null(allowance->series);
    assert_near(allowance->per_op, 16, 0);
    assert_string_equal(allowance->reason, "names are never freed");
    assert_int_equal(allowance->expires, 1806537600); /* date -ud 2027-04-01 +%s */
    assert_int_equal(allowance->line, 10);
    plim_config_fini(&config);
}

static void every_key_is_read_however_the_file_was_saved(void **state)
{
    static const char *const savers[] = {
        "cat",
        "sed 's/$/\\r/'",
        "{ printf '\\357\\273\\277'; cat; }",
        "iconv -t UTF-16",
        "sed 's/Rules/R\\xe8gles/'",
        "{ cat; echo ---; }",
    };
    (void)state;
    plim_test_write("clean", whole_file);
    for (size_t i = 0; i < PLIM_LEN(savers); i++) {
        plim_test_expect(0, "cat clean | %s > plimsoll.yaml", savers[i]);
        check_whole_file();
    }
}

static void no_file_and_an_empty_one_hold_no_rules(void **state)
{
    (void)state;
    struct plim_config config;
    struct plim_error err;
    assert_int_equal(plim_config_load(NULL, 0, &config, &err), 0);
    assert_null(config.path);
    assert_int_equal(plim_config_load("named.yaml", 0, &config, &err), -ENOENT);
    assert_contains(err.message, "named.yaml");

    static const char *const empties[] = {"", "# nothing\n", "---\n", "budgets:\nwrappers: []\n"};
    for (size_t i = 0; i < PLIM_LEN(empties); i++) {
        assert_int_equal(plim_config_parse("c", empties[i], 0, &config, &err), 0);
        assert_int_equal(config.budgets.count + config.wrappers.count, 0);
        assert_false(config.has_tolerance);
        plim_config_fini(&config);
    }
}

static void a_file_with_nearly_the_right_name_is_not_passed_over(void **state)
{
    (void)state;
    struct plim_config config;
    struct plim_error err;
    plim_test_write("plimsoll.yml", whole_file);
    assert_int_equal(plim_config_load(NULL, 0, &config, &err), -EINVAL);
    assert_contains(err.message, "rename plimsoll.yml");
}

static void a_mistake_is_named_with_its_line(void **state)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"\nbudgest: []", "c:2: unknown key 'budgest' in the file; did you mean 'budgets'?"},
        {"allow: []", "did you mean 'allowances'?"},
        {"budgets:\n- per-op: 1", "c:2: unknown key 'per-op' in a budget; did you mean 'per_op'?"},
        {"colour: red", "whose keys are budgets, allowances, wrappers and tolerance"},
        {"tolerance: 1%\ntolerance: 2%", "c:2: 'tolerance' is given twice"},
        {"tolerance: 2", "c:1: tolerance: '2' is not a percentage"},
        {"tolerance: -1%", "c:1: tolerance: '-1%' is not a percentage"},
        {"tolerance:", "c:1: 'tolerance' has no value"},
        {"budgets:\n- reason: r\n  max: lots", "c:3: max: 'lots' is not a size"},
        {"budgets:\n- {series: fds, max: -1}", "c:2: max: '-1' is not an amount"},
        {"budgets:\n- {series: fds, max: 5%}", "c:2: max: '5%' is not an amount"},
        {"budgets:\n- max: [1]", "c:2: 'max' takes one value, not a list"},
        {"budgets:\n- max: 1", "c:2: a budget needs a 'reason'"},
        {"budgets:\n- max: 1\n  reason: ' '", "c:3: 'reason' has no value"},
        {"budgets:\n- reason: r", "c:2: a budget needs 'max' or 'per_op'"},
        {"budgets: [64k]", "c:1: a budget must consist of keys and values"},
        {"allowances:\n- reason: r", "c:2: an allowance needs a 'function' or a 'file'"},
        {"allowances:\n- function: f", "c:2: an allowance needs a 'reason'"},
        {"allowances:\n- expires: 2027-02-30", "c:2: expires: '2027-02-30' is not a date"},
        {"allowances:\n- expires: 01/02/2027", "c:2: expires: '01/02/2027' is not a date"},
        {"wrappers:\n- [a]", "c:2: 'a wrapper' takes one value"},
        {"budgets:\n\t- max: 1", "indent with spaces, not tabs"},
        {"allowances:\n- function: *_init", "put a pattern that starts with * in quotes"},
        {"allowances:\n- file: *.c", "put a pattern that starts with * in quotes"},
        {"budgets:\n- reason: see: this", "put text that holds ': ' in quotes"},
        {"```yaml\nwrappers: a\n```", "remove the Markdown fence"},
        {"tolerance:\xc2\xa0+2%\nwrappers: a", "followed by a no-break space"},
        {"wrappers: a\n\x01", "c:2: not YAML"},
        {"wrappers: a\n---\nwrappers: b", "c:3: a second document"},
        {"&a [*a]", "c:1: the file must consist of keys and values"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_config config;
        struct plim_error err = {""};
        assert_int_equal(plim_config_parse("c", cases[i].text, 0, &config, &err), -EINVAL);
        assert_contains(err.message, cases[i].want);
        assert_null(config.path);
    }
}

static void input_past_the_limits_is_refused(void **state)
{
    (void)state;
    struct plim_config config;
    struct plim_error err;
    plim_test_expect(0, "head -c 1000000 /dev/zero | tr '\\0' '[' > deep.yaml");
    assert_int_equal(plim_config_load("deep.yaml", 0, &config, &err), -EINVAL);
    assert_contains(err.message, "nested too deeply");
    assert_int_equal(plim_config_load("/dev/zero", 0, &config, &err), -EINVAL);
    assert_contains(err.message, "not text");
    plim_test_expect(0, "yes '# comment' | head -c 1100000 > long.yaml");
    assert_int_equal(plim_config_load("long.yaml", 0, &config, &err), -EFBIG);
    assert_contains(err.message, "limit of 1 MiB");
}

#define IN_SCRATCH(test) \
    cmocka_unit_test_setup_teardown(test, plim_test_enter_scratch, plim_test_leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_key_is_read_however_the_file_was_saved),
        IN_SCRATCH(no_file_and_an_empty_one_hold_no_rules),
        IN_SCRATCH(a_file_with_nearly_the_right_name_is_not_passed_over),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        IN_SCRATCH(input_past_the_limits_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
