/* Under the probe a program does what it does alone, or the result names what stood in the way. */
#include "harness/testing/testing.h"

#include <string.h>

#define SOURCES PLIM_SOURCE_DIR "/harness/inprocess/probe/tests/fixtures"
#define HABITS "'" FIXTURES "/habits' "
#define MARKS "plimsoll watch --no-store --timeout 2m --json result.json "
#define THREAD MARKS "--every 2ms --for 1m "
#define ALL_WELL "40 of 40 rounds went well"

#define TEST(name) \
    cmocka_unit_test_setup_teardown(name, plim_test_enter_scratch, plim_test_leave_scratch)

static json_t *result(void)
{
    return plim_test_find(plim_test_json(plim_test_read("result.json")), "results/0");
}

static void assert_all_well(const char *start, const char *habit)
{
    const struct plim_test_run run = plim_test_sh("%s" HABITS "%s", start, habit);
    if (strstr(run.out, ALL_WELL) == NULL)
        fail_msg("%s%s: status %d\n%s%s", start, habit, run.status, run.out, run.err);
}

static void assert_blames(const char *habit, const char *comment)
{
    assert_contains(plim_test_expect(1, MARKS HABITS "%s leak", habit).out, ALL_WELL);
    json_t *site = plim_test_find(result(), "sites/0");
    assert_non_null(site);
    assert_contains(plim_test_expect(0, "sed -n '%.0fp' '%s'", plim_test_number(site, "line"),
                                     plim_test_string(site, "file"))
                        .out,
                    comment);
}

static void a_program_keeps_its_habits(void **state)
{
    static const char *const habits[] = {
        "descriptors", "detached", "pvalloc",   "deepbind",       "ctypes",        "fiber",
        "loader-lock", "dlerror",  "file-size", "no-descriptors", "address-space", "small-thread",
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(habits); i++) {
        assert_all_well("", habits[i]);
        assert_all_well(MARKS, habits[i]);
        assert_all_well(THREAD, habits[i]);
    }
}

static void the_probes_thread_leaves_no_descriptor_in_the_program(void **state)
{
    (void)state;
    assert_all_well(THREAD, "census");
}

static void a_leak_behind_such_a_habit_has_its_line(void **state)
{
    (void)state;
    assert_blames("deepbind", "in a plugin");
    assert_blames("fiber", "on a fiber");
    assert_blames("file-size", "confined");
    assert_blames("no-descriptors", "confined");
    assert_blames("address-space", "confined");
}

static void a_leak_in_glibcs_allocator_is_counted(void **state)
{
    (void)state;
    plim_test_expect(1, MARKS HABITS "glibc");
    assert_near(plim_test_number(result(), "series/heap_bytes/per_op"), 1008, 0);
}

static void a_preloaded_library_may_allocate_in_the_loaders_calls(void **state)
{
    (void)state;
    assert_all_well("LD_PRELOAD='" FIXTURES "/loader_shim.so' " MARKS, "loader-lock");
}

static void a_sanitized_child_starts_and_still_finds_its_fault(void **state)
{
    (void)state;
    plim_test_write("fault.c", "#include <stdlib.h>\n"
                               "int main(void) { char *p = malloc(1); free(p); return *p; }\n");
    plim_test_expect(0, "cc -w -fsanitize=address fault.c -o sanitized");
    assert_all_well(MARKS, "sanitized-child");
}

static void a_seccomp_filter_is_lived_with_or_named(void **state)
{
    (void)state;
    assert_all_well(THREAD, "seccomp-kill");
    static const char *const named[] = {
        MARKS HABITS "seccomp-kill",
        MARKS "--for 1s " HABITS "seccomp-refuse",
        MARKS "--every 100ms --rounds 10 " HABITS "seccomp-refuse",
    };
    for (size_t i = 0; i < PLIM_LEN(named); i++) {
        plim_test_expect(2, "%s", named[i]);
        assert_contains(plim_test_read("result.json"), "seccomp filter");
    }
}

static void real_programs_print_what_they_print_alone(void **state)
{
    static const char *const starts[] = {"", THREAD};
    const char *outputs[PLIM_LEN(starts)];
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(starts); i++) {
        plim_test_sh("rm -rf work && mkdir work && cd work && "
                     "%ssh -c \"'" SOURCES "/real_programs.sh' >output 2>&1\"",
                     starts[i]);
        outputs[i] = plim_test_read("work/output");
    }
    assert_contains(outputs[0], "20000|200010000");
    assert_contains(outputs[0], "python3: 0");
    assert_string_equal(outputs[1], outputs[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_program_keeps_its_habits),
        TEST(the_probes_thread_leaves_no_descriptor_in_the_program),
        TEST(a_leak_behind_such_a_habit_has_its_line),
        TEST(a_leak_in_glibcs_allocator_is_counted),
        TEST(a_preloaded_library_may_allocate_in_the_loaders_calls),
        TEST(a_sanitized_child_starts_and_still_finds_its_fault),
        TEST(a_seccomp_filter_is_lived_with_or_named),
        TEST(real_programs_print_what_they_print_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
