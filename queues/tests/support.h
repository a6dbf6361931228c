/* What the queue tests share: cmocka, keys, a seeded sequence and an allocator that can fail. */
#ifndef PLIM_QUEUES_TESTS_SUPPORT_H
#define PLIM_QUEUES_TESTS_SUPPORT_H

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <plimsoll/clock.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof *(array))
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* The two arguments that make a key, of a string or of an int variable. */
#define TEXT(string) (string), strlen(string)
#define NUMBER(variable) &(variable), sizeof(variable)

#define assert_ok(call) assert_int_equal((call), 0)

/* The int that a NUMBER key holds. */
int number_of(const char *key);

/* The next number below `bound` of the sequence that *state seeds. */
int random_below(uint64_t *state, int bound);

/* Gives a test a virtual clock as its state, and fails it if it leaves memory allocated. */
int clock_setup(void **state);
int clock_teardown(void **state);
#define clock_test(test) cmocka_unit_test_setup_teardown(test, clock_setup, clock_teardown)

/* A `release` option for values that came from malloc. */
void release_by_free(void *context, void *value);

pthread_t start_thread(void *(*run)(void *), void *argument);

/* The linker sends the program's allocations here; those of shared libraries are not seen. */
size_t allocated_bytes(void);
size_t allocation_count(void);

/* Makes the nth allocation from now fail, counting from 1, or none if that is 0. */
void fail_allocation(size_t nth);

/*
 * Runs `call` with its first allocation failing, then its second and so on, until it no longer
 * answers -ENOMEM, and runs `intact` after each refusal. Unless `enabled`, nothing fails.
 */
#define FAIL_EACH_ALLOCATION(enabled, rc, call, intact) \
    for (size_t nth_ = 1;; nth_++) {                    \
        fail_allocation((enabled) ? nth_ : 0);          \
        (rc) = (call);                                  \
        fail_allocation(0);                             \
        if ((rc) != -ENOMEM)                            \
            break;                                      \
        assert_true(enabled);                           \
        intact;                                         \
    }

#endif
