/* `plimsoll analyze`, on what massif writes afresh. */
#include "harness/testing/testing.h"

#include <stdlib.h>

/* It frees all at exit, as a program that passes Memcheck does. */
static const char program[] = "#include <cstdlib>\n"
                              "struct Node { Node *next; char bytes[992]; };\n"
                              "namespace cache { Node *head;\n"
                              "void remember(int, void (*)()) {\n"
                              "  Node *n = (Node *)malloc(sizeof *n); n->next = head; head = n; }\n"
                              "void forget() { Node *n = head; head = n->next; free(n); } }\n"
                              "int main(int argc, char **) {\n"
                              "  for (int i = 0; i < 5000; i++) {\n"
                              "    cache::remember(i, nullptr);\n"
                              "    if (argc > 1 && i >= 100) cache::forget(); }\n"
                              "  while (cache::head) cache::forget(); }\n";

static json_t *analyze(int status, const char *file)
{
    const char *out = plim_test_expect(status, "plimsoll analyze --no-store --json - %s", file).out;
    return plim_test_find(plim_test_json(out), "results/0");
}

static void a_leak_that_is_freed_at_exit_is_blamed_on_its_line(void **state)
{
    (void)state;
    json_t *result = analyze(1, "leak");
    assert_string_equal(plim_test_string(result, "name"), "app");
    assert_string_equal(plim_test_string(result, "sites/0/function"), "cache::remember");
    assert_near(plim_test_number(result, "sites/0/line"), 5, 0);
    assert_near(plim_test_number(result, "series/heap_bytes/last"), 5000 * 1000, 100 * 1000);
    plim_test_expect(1, "gzip <leak | plimsoll analyze --no-store - --html h --pprof p");
}

static void its_bounded_twin_passes(void **state)
{
    (void)state;
    assert_non_null(plim_test_find(analyze(0, "sound"), "series/stack_bytes"));
}

static void the_form_of_heaptrack_print_is_read(void **state)
{
    (void)state;
    plim_test_expect(0, "sed -e 1,3d -e 's/^time=.*/&.5/' -e '$a desc: heaptrack' leak >converted");
    assert_true(plim_test_number(analyze(1, "converted"), "series/heap_bytes/per_second") > 0);
}

/* The heap climbs for 20 snapshots, is freed, and stays empty for so many more. */
static void only_a_fall_near_the_end_is_the_exit(void **state)
{
    static const char series[] =
        "for i in $(seq 0 %d); do printf "
        "'#-----------\\nsnapshot=%%s\\ntime=%%s\\nmem_heap_B=%%s\\n"
        "heap_tree=empty\\n' $i $i $((i < 20 ? i * 1000 : 0)); done >series";
    (void)state;
    plim_test_expect(0, series, 23);
    assert_near(plim_test_number(analyze(1, "series"), "series/heap_bytes/last"), 19000, 0);
    plim_test_expect(0, series, 90);
    assert_near(plim_test_number(analyze(0, "series"), "series/heap_bytes/last"), 0, 0);
}

static void damage_is_named(void **state)
{
    static const char *const cases[][2] = {
        {"sed '/^ n/q' leak", "cut short"},
        {"cat leak leak", "a second run begins"},
        {"sed '/^mem_heap_B/d' leak", "line 10: the snapshot lacks"},
        {"sed 's/^ n1: /&9/' leak", "holds more than the one above it"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++)
        assert_contains(
            plim_test_expect(2, "%s >bad; plimsoll analyze --no-store bad 2>&1", cases[i][0]).out,
            cases[i][1]);
}

static int run_massif(void **state)
{
    const int rc = plim_test_enter_scratch(state);
    if (rc != 0)
        return rc;
    plim_test_write("app.cc", program);
    return plim_test_sh("g++ -gdwarf-4 -Wl,--as-needed app.cc -o app && "
                        "valgrind -q --tool=massif --massif-out-file=leak ./app && "
                        "valgrind -q --tool=massif --massif-out-file=sound --time-unit=B "
                        "--stacks=yes ./app sound")
        .status;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_that_is_freed_at_exit_is_blamed_on_its_line),
        cmocka_unit_test(its_bounded_twin_passes),
        cmocka_unit_test(the_form_of_heaptrack_print_is_read),
        cmocka_unit_test(only_a_fall_near_the_end_is_the_exit),
        cmocka_unit_test(damage_is_named),
    };
    return cmocka_run_group_tests(tests, run_massif, plim_test_leave_scratch);
}
