/* Builds the last commit, not the working files, as a subproject. One build serves every check. */
#include "ci/package/tests/installed.h"

static void a_fetched_plimsoll_serves_its_parent_and_outlives_it(void **state)
{
    (void)state;
    plim_test_need("git");
    plim_test_need("c++");
    if (plim_test_sh("cd '" PLIM_SOURCE_DIR "' && test -e .git && git rev-parse HEAD").status !=
        0) {
        print_message("skipped: the sources are not a git checkout\n");
        skip();
    }
    plim_test_expect(0, "git clone --quiet --bare '" PLIM_SOURCE_DIR "' origin.git");
    /* Were the parent's sanitizer to reach Plimsoll, nothing could be measured. */
    plim_test_expect(0, "env -u CXXFLAGS cmake -S '" PLIM_PACKAGE_FIXTURES "/parent' -B build "
                        "-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-fsanitize=address "
                        "-DCMAKE_INSTALL_LIBDIR=" PLIM_LIBDIR " "
                        "-DREPOSITORY=\"file://$PWD/origin.git\" "
                        "-DCOMMIT=\"$(git -C origin.git rev-parse HEAD)\"");
    plim_installed_check_parent("Debug");

    plim_test_expect(0, "cmake build -DPLIMSOLL_INSTALL=ON && cmake --build build && "
                        "cmake --install build --prefix \"$PWD/first\" && mv first p && "
                        "rm -rf build origin.git");
    plim_installed_check("p");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fetched_plimsoll_serves_its_parent_and_outlives_it),
    };
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
