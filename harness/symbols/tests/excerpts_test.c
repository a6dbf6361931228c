#include "harness/symbols/symbols.h"
#include "harness/testing/testing.h"

#include <string.h>

static void an_excerpt_is_the_lines_around_the_site(void **state)
{
    static const struct {
        const char *file;
        uint32_t line;
        const char *first; /* NULL if there must be no excerpt */
        size_t count;
    } cases[] = {
        {"a.c", 10, "5", 11},   {"a.c", 2, "1", 7},        {"a.c", 20, "15", 6},
        {"crlf.c", 1, "1", 2},  {"a.c", 21, NULL, 0},      {"a.c", 0, NULL, 0},
        {"pipe.c", 1, NULL, 0}, {"missing.c", 1, NULL, 0}, {"notes.txt", 1, NULL, 0},
    };
    (void)state;
    plim_test_expect(0,
                     "seq 20 | tee a.c >notes.txt && printf '1\\r\\n2' >crlf.c && mkfifo pipe.c");
    for (size_t i = 0; i < PLIM_LEN(cases); i++) {
        struct plim_result result;
        plim_result_init(&result, "test");
        struct plim_stacks *stacks = &result.recording.stacks;
        const uint32_t frame = plim_stacks_add_frame(
            stacks,
            &(struct plim_frame){.function = "f", .file = cases[i].file, .line = cases[i].line});
        const uint32_t stack = plim_stacks_add(stacks, &frame, 1);
        plim_result_add_site(&result, PLIM_HEAP_BYTES, stack);
        plim_excerpts_attach(&result);
        plim_excerpts_attach(&result);

        const struct plim_excerpt *got = plim_result_excerpt(&result, stack);
        assert_int_equal(result.excerpts.count, cases[i].first != NULL);
        if (got != NULL && cases[i].first != NULL &&
            (got->lines.count != cases[i].count ||
             strcmp(got->lines.items[0], cases[i].first) != 0))
            fail_msg("%s:%u: %zu lines from %s", cases[i].file, cases[i].line, got->lines.count,
                     got->lines.items[0]);
        plim_result_fini(&result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_excerpt_is_the_lines_around_the_site)};
    return cmocka_run_group_tests(tests, plim_test_enter_scratch, plim_test_leave_scratch);
}
