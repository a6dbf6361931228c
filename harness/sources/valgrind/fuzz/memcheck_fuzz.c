/* However the output ends, each finding must be fit for a report. */
#include "harness/sources/valgrind/memcheck.h"
#include "harness/testing/fuzz.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plim_error err;
    struct plim_recording recording;
    uint32_t fatal_stack = 0;
    plim_recording_init(&recording, "fuzz");
    plim_memcheck_read((const char *)data, size, &recording, &fatal_stack, &err);
    const size_t stacks = recording.stacks.stacks.count;
    assert(fatal_stack == PLIM_NO_STACK || fatal_stack < stacks);
    PLIM_VEC_EACH(const struct plim_memory_error, error, &recording.memory_errors) {
        assert(error->kind != NULL && error->what != NULL && error->stack < stacks);
        assert(error->related_stack == PLIM_NO_STACK ||
               (error->related != NULL && error->related_stack < stacks));
    }
    plim_recording_fini(&recording);
    return 0;
}
