#include "harness/sources/files/file_name.h"

#include "harness/testing/testing.h"

#include <stdlib.h>

static void a_family_is_the_name_without_its_counter(void **state)
{
    static const char *const cases[][2] = {
        {"d/01.pb.gz", "d/.pb"},
        {"d/heap-7.pb", "d/heap-.pb"},
        {"run1/heap.pb.gz", "run1/heap.pb"},
        {"worker1-003.pprof", "worker1-.pprof"},
        {"pod-0.heap.003.pprof", "pod-0.heap..pprof"},
        {"heap-2024-01-31T10:00:59Z.pprof", "heap-Z.pprof"},
        {"heap20240131_100059.pprof", "heap.pprof"},
        {"heap.4242.17.prof", "heap.4242..prof"},
        {"heap.4242.20240131-100059", "heap.4242."},
        {"heap.4242.1700000000.25", "heap.4242."},
        {"etcd-0-03", "etcd-0-"},
        {"heap-23-59-01.pb", "heap-.pb"},
        {"jeprof.heap", "jeprof.heap"},
        {"", ""},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        const struct plim_file_name name = plim_file_name_read(cases[i][0], PLIM_DUMP_PPROF);
        assert_string_equal(name.family, cases[i][1]);
        assert_false(name.sequenced);
        free(name.family);
    }
}

static void allocators_number_their_own_dumps(void **state)
{
    static const struct {
        const char *path, *family;
        uint64_t pid, sequence;
        enum plim_dump_format format;
        bool at_exit;
    } cases[] = {
        {"d/jeprof.77.10.i3.heap", "d/jeprof", 77, 10, PLIM_DUMP_JEMALLOC, false},
        {"v1.2.77.0.m0.heap.gz", "v1.2", 77, 0, PLIM_DUMP_JEMALLOC, false},
        {"jeprof.77.11.f.heap", "jeprof", 77, 11, PLIM_DUMP_JEMALLOC, true},
        {"app_4242.0012.heap", "app_4242", 0, 12, PLIM_DUMP_TCMALLOC, false},
    };
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        const struct plim_file_name name = plim_file_name_read(cases[i].path, cases[i].format);
        assert_string_equal(name.family, cases[i].family);
        assert_true(name.sequenced);
        assert_int_equal(name.pid, cases[i].pid);
        assert_int_equal(name.sequence, cases[i].sequence);
        assert_int_equal(name.at_exit, cases[i].at_exit);
        free(name.family);
    }
}

static void numbers_in_paths_compare_by_value(void **state)
{
    static const char *const rising[] = {"h", "h0", "h2", "h09", "h10", "h10.1", "h010.2", "ha"};
    (void)state;
    for (size_t i = 0; i < PLIM_LEN(rising); i++) {
        for (size_t j = 0; j < PLIM_LEN(rising); j++) {
            const int order = plim_paths_compare(rising[i], rising[j]);
            if ((order < 0) != (i < j) || (order > 0) != (i > j))
                fail_msg("%s and %s give %d", rising[i], rising[j], order);
        }
    }
    assert_true(plim_paths_alike("s9/heap.gz", "s10/heap"));
    assert_false(plim_paths_alike("before.heap", "after.heap"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_family_is_the_name_without_its_counter),
        cmocka_unit_test(allocators_number_their_own_dumps),
        cmocka_unit_test(numbers_in_paths_compare_by_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
