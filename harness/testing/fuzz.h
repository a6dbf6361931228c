/* What a fuzz target defines. libFuzzer calls it, and so does the test that replays its corpus. */
#ifndef PLIM_TESTING_FUZZ_H
#define PLIM_TESTING_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0. A target reports a broken invariant by assert() or abort(). */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
