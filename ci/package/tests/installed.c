#include "ci/package/tests/installed.h"

void plim_installed_make(const char *prefix)
{
    plim_test_expect(0, "cmake --install '%s' --prefix \"$PWD/first\" && mv first '%s'",
                     PLIM_BUILD_DIR, prefix);
}

struct plim_test_run plim_installed_expect(const char *prefix, int status, const char *command)
{
    return plim_test_expect(status,
                            "prefix=\"$PWD/%s\"; export PATH=\"$prefix/bin:$PATH\" "
                            "PKG_CONFIG_PATH=\"$prefix/" PLIM_LIBDIR "/pkgconfig\" "
                            "CMAKE_PREFIX_PATH=\"$prefix\"; %s",
                            prefix, command);
}

static void check_paths(const char *prefix)
{
    /* Debug information may name the sources. Nothing that is needed to run or to build may. */
    plim_test_expect(1, "grep -rIF --exclude-dir=doc -e '%s/' -e '%s/' -e \"$PWD\" '%s'",
                     PLIM_SOURCE_DIR, PLIM_BUILD_DIR, prefix);
    const char *dynamic =
        plim_test_sh("find '%s' -type f -exec readelf -d {} + | grep -E 'PATH|NEEDED'", prefix).out;
    assert_contains(dynamic, "[$ORIGIN");
    assert_lacks(dynamic, "[/");
    assert_lacks(dynamic, ":/");
}

static json_t *judge(const char *prefix, int status, const char *command)
{
    return plim_test_json(plim_installed_expect(prefix, status, command).out);
}

void plim_installed_check(const char *prefix)
{
    check_paths(prefix);
    plim_installed_expect(prefix, 0, "plimsoll run workqueue/resync");
    json_t *bundled =
        judge(prefix, 1, "plimsoll run workqueue/resync --fault ratelimit-first-add --json -");
    assert_contains(plim_test_string(bundled, "results/0/sites/0/file"), "resync.c");

    /* pkg-config quotes a space for the shell, which takes an eval to read. */
    plim_installed_expect(prefix, 0,
                          "cp '" PLIM_PACKAGE_FIXTURES "/retries.c' s.c && eval "
                          "cc -shared -fPIC -g s.c -o s.so $(pkg-config --cflags --libs plimsoll)");
    plim_installed_expect(prefix, 0, "plimsoll run ./s.so");
    json_t *own = judge(prefix, 1, "plimsoll run ./s.so --fault no-forget --json -");
    assert_string_equal(plim_test_string(own, "results/0/sites/0/function"), "step");
}

void plim_installed_check_parent(const char *build_type)
{
    plim_test_expect(0, "cmake --build build --parallel \"$(nproc)\"");
    assert_contains(plim_test_expect(0, "ctest --test-dir build -N").out, "Total Tests: 3\n");
    plim_test_expect(0, "ctest --test-dir build --output-on-failure -E leaking");
    const char *red = plim_test_expect(8, "ctest --test-dir build --output-on-failure -R leak").out;
    assert_contains(red, "retries.cc:17");

    plim_test_expect(
        0,
        "printf '%%s\\n' 'flags= type=%s version=' 'options=-Werror' definitions= pic= "
        "| diff - build/bystander.txt",
        build_type);
    plim_test_expect(0, "cmake --install build --prefix \"$PWD/parent\"");
    assert_string_equal(plim_test_expect(0, "find parent ! -type d").out,
                        "parent/share/parent/CMakeLists.txt\n");
    plim_test_expect(0, "test ! -e build/CPackConfig.cmake -a ! -e build/compile_commands.json");
}
