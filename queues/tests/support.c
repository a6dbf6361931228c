/* The __wrap_ functions replace the allocator's through the linker's --wrap. */
#include "queues/tests/support.h"

#include <malloc.h>
#include <stdatomic.h>

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

/* Visible, because the linker also wraps what a sanitizer's shared library refers to. */
#pragma GCC visibility push(default)
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
void __wrap_free(void *block);
#pragma GCC visibility pop

static _Atomic size_t live_bytes;
static _Atomic size_t allocations;
static _Thread_local size_t until_failure;

/* Relaxed, or these counters would order the threads and hide races from ThreadSanitizer. */
static void count(_Atomic size_t *counter, size_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

static bool must_fail(void)
{
    count(&allocations, 1);
    return until_failure > 0 && --until_failure == 0;
}

static void *counted(void *block)
{
    count(&live_bytes, malloc_usable_size(block));
    return block;
}

void *__wrap_malloc(size_t size)
{
    return must_fail() ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (must_fail())
        return NULL;
    count(&live_bytes, 0 - malloc_usable_size(block));
    return counted(__real_realloc(block, size));
}

void __wrap_free(void *block)
{
    count(&live_bytes, 0 - malloc_usable_size(block));
    __real_free(block);
}

size_t allocated_bytes(void)
{
    return live_bytes;
}

size_t allocation_count(void)
{
    return allocations;
}

void fail_allocation(size_t nth)
{
    until_failure = nth;
}

int number_of(const char *key)
{
    int number = 0;
    memcpy(&number, key, sizeof number);
    return number;
}

/* The high half of Knuth's MMIX generator. */
int random_below(uint64_t *state, int bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)(((*state >> 32) * (uint64_t)bound) >> 32);
}

static size_t bytes_at_setup;

int clock_setup(void **state)
{
    struct plim_clock *clock = NULL;
    bytes_at_setup = allocated_bytes();
    int rc = plim_clock_create_virtual(&clock);
    *state = clock;
    return rc;
}

int clock_teardown(void **state)
{
    plim_clock_destroy(*state);
    assert_int_equal(allocated_bytes(), bytes_at_setup);
    return 0;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    assert_ok(pthread_create(&thread, NULL, run, argument));
    return thread;
}

void release_by_free(void *context, void *value)
{
    (void)context;
    free(value);
}
