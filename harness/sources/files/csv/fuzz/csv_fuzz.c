/* Whatever is accepted must be fit for the judge: finite values along an axis that never falls. */
#include "harness/sources/files/csv/csv.h"
#include "harness/testing/fuzz.h"

#include <assert.h>
#include <math.h>

static void check_series(const struct plim_series *series)
{
    assert(series->points.count > 0);
    struct plim_point previous = series->points.items[0];
    PLIM_VEC_EACH(const struct plim_point, point, &series->points) {
        assert(isfinite(point->value));
        assert(isfinite(point->ops) || isfinite(point->seconds));
        assert(!(point->ops < previous.ops) && !(point->seconds < previous.seconds));
        previous = *point;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plim_error err;
    struct plim_infile *file = plim_infile_from_memory(data, size);
    struct plim_recording recording;
    plim_recording_init(&recording, "fuzz");
    if (plim_csv_read("fuzz.csv", file, size % 8 == 0 ? 100 : 0, &recording, &err) == 0) {
        assert(recording.series.count > 0);
        PLIM_VEC_EACH(const struct plim_series, series, &recording.series)
            check_series(series);
    }
    plim_recording_fini(&recording);
    plim_infile_destroy(file);
    return 0;
}
