#include "harness/symbols/names.h"

#include "harness/testing/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void functions_have_the_names_that_were_written(void **state)
{
    static const char *const cases[][2] = {
        {"remember", "remember"},
        {"_start", "_start"},
        {"grow.isra.0", "grow"},
        {"grow.constprop.0.isra.0.cold", "grow"},
        {"grow.part.12", "grow"},
        {"grow.llvm.8813251234", "grow"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"main.part.Read", "main.part.Read"},
        {"main.run.func1.2", "main.run.func1.2"},
        {"_Znwm", "operator new"},
        {"_ZN5Cache8rememberERKSs", "Cache::remember"},
        {"_ZN5Cache8rememberEi.cold", "Cache::remember"},
        {"_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<int, std::allocator<int> >::push_back"},
        {"_ZN5store5cache8remember17h0123456789abcdefE", "store::cache::remember"},
        {"_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE.llvm.42",
         "alloc::vec::Vec<T>::push"},
        {"_RNvNtCs1234_5store5cache8remember", "store::cache::remember"},
        {"_Zbroken", "_Zbroken"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        char *name = plim_function_name(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        free(name);
    }
}

static void a_name_that_doubles_forty_times_is_cut(void **state)
{
    (void)state;
    char symbol[1024] = "_Z1fI1PIiiE";
    for (int i = 1; i < 40; i++) { /* P<the last type, the last type> */
        const char *digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
        char last[8];
        snprintf(last, sizeof last, "S%.*s%c_", i / 36, "1", digits[i % 36]);
        const size_t length = strlen(symbol);
        snprintf(symbol + length, sizeof symbol - length, "S0_I%s%sE%s", last, last,
                 i == 39 ? "Evv" : "");
    }
    char *name = plim_function_name(symbol);
    assert_contains(name, "f<P<int, int>, P<P<int, int>, P<int, int> >");
    assert_int_equal(strlen(name), 4096);
    free(name);
}

static void source_paths_are_absolute_where_they_can_be(void **state)
{
    static const char *const cases[][3] = {
        {"/no/build", "../src/./a.c", "/no/src/a.c"},
        {"/no/build", "/other//a.c", "/other/a.c"},
        {"/no", "../../a.c", "/a.c"},
        {"./build", "./src/a.c", "./src/a.c"},
        {NULL, "a.c", "a.c"},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        char *path = plim_source_path(cases[i][0], cases[i][1]);
        assert_string_equal(path, cases[i][2]);
        free(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_have_the_names_that_were_written),
        cmocka_unit_test(a_name_that_doubles_forty_times_is_cut),
        cmocka_unit_test(source_paths_are_absolute_where_they_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
