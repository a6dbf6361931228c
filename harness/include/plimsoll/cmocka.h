/*
 * An assertion for cmocka tests: a function, called again and again, must not keep growing the
 * heap, the pending timers, the descriptors or the threads.
 *
 *     static void visit(void *server) { server_open(server); server_close(server); }
 *
 *     static void visits_leave_nothing_behind(void **state)
 *     {
 *         plim_assert_steady(visit, *state, 10000);
 *     }
 *
 *     cc -g test.c -o test $(pkg-config --cflags --libs plimsoll cmocka) && ./test
 *
 * A program that includes this header starts itself again before main(), in the same process,
 * with jemalloc and the probe preloaded. So the function is measured in place, with its fixtures,
 * mocks and threads, and no test runs twice.
 */
#ifndef PLIMSOLL_CMOCKA_H
#define PLIMSOLL_CMOCKA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <cmocka.h>

/*
 * Calls `void function(void *state)` `calls` times, which is at least 32, and on to at most eight
 * times that while the growth may yet level off. The test fails, with the line at fault, if
 * something keeps growing. It also fails, with the cause, if the verdict is unclear or nothing can
 * be measured, as under a sanitizer or Valgrind. Use it from one thread at a time.
 */
#define plim_assert_steady(function, state, calls)                                            \
    do {                                                                                      \
        const char *plim_failure_ = plim_assertion_check_(#function, function, state, calls); \
        _assert_true(!plim_failure_, plim_failure_, __FILE__, __LINE__);                      \
    } while (0)

/* The rest is for the macro. */

#pragma GCC visibility push(default)
void plim_assertion_prepare_(char **argv, const void *caller);
const char *plim_assertion_check_(const char *name, void (*function)(void *state), void *state,
                                  uint64_t calls);
#pragma GCC visibility pop

/* glibc gives a constructor the arguments of main(). 101 puts it before the program's others. */
__attribute__((constructor(101))) static void plim_assertion_load_(int argc, char **argv)
{
    static const char here = 0;
    (void)argc;
    plim_assertion_prepare_(argv, &here);
}

#ifdef __cplusplus
}
#endif

#endif
