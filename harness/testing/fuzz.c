/* Runs a fuzz target on each file of its corpus, so that what fuzzing found stays fixed. */
#include "harness/testing/fuzz.h"

#include "harness/testing/testing.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
    print_message("%s\n", path);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    const size_t size = (size_t)status.st_size;
    uint8_t *bytes = plim_calloc(size, 1); /* exactly, so that ASan sees a read past the end */
    FILE *in = fopen(path, "rb");
    assert_non_null(in);
    assert_int_equal(fread(bytes, 1, size, in), size);
    fclose(in);
    assert_int_equal(LLVMFuzzerTestOneInput(bytes, size), 0);
    free(bytes);
}

static void every_kept_input_is_survived(void **state)
{
    (void)state;
    glob_t found;
    assert_int_equal(glob(PLIM_FUZZ_CORPUS "/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        replay(found.gl_pathv[i]);
    globfree(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kept_input_is_survived)};
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
