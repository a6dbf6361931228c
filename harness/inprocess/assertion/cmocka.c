/* What <plimsoll/cmocka.h> calls. That header needs cmocka, which the library does not. */
#include <plimsoll/steady.h>
#include <stdbool.h>

#pragma GCC visibility push(default)
const char *plim_assertion_check_(const char *name, void (*function)(void *state), void *state,
                                  uint64_t calls);
#pragma GCC visibility pop

const char *plim_assertion_check_(const char *name, void (*function)(void *state), void *state,
                                  uint64_t calls)
{
    static char message[768];
    struct plim_check *check = plim_check_steady(name, function, state, calls);
    const bool passed = check->verdict == PLIM_CHECK_PASSED;
    if (!passed) {
        fflush(stdout); /* the report comes after what the test has printed */
        fputs(check->report, stderr);
        snprintf(message, sizeof message, "%s", check->reason);
    }
    free(check);
    return passed ? NULL : message;
}
