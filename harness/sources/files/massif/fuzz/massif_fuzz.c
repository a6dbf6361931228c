/* Any bytes are refused with a message, or become a series whose stacks are all known. */
#include "harness/sources/files/massif/massif.h"
#include "harness/testing/fuzz.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static void check(const struct plim_recording *recording)
{
    assert(isfinite(plim_points_max(&recording->series.items[0].points)));
    PLIM_VEC_EACH(const struct plim_profile, profile, &recording->profiles) {
        PLIM_VEC_EACH(const struct plim_snapshot, snapshot, &profile->snapshots) {
            PLIM_VEC_EACH(const struct plim_holding, holding, &snapshot->holdings)
                assert(holding->amount > 0 && holding->stack < recording->stacks.stacks.count);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plim_error err = {""};
    struct plim_recording recording;
    plim_recording_init(&recording, "fuzz");
    struct plim_infile *file = plim_infile_from_memory(data, size);
    const char *start = NULL;
    int rc = plim_infile_peek(file, size, &start, &err);
    if (rc == 0) {
        free(plim_massif_program(start));
        rc = plim_massif_read(file, &recording, &err);
    }
    if (rc == 0)
        check(&recording);
    else
        assert(err.message[0] != '\0');
    plim_infile_destroy(file);
    plim_recording_fini(&recording);
    return 0;
}
