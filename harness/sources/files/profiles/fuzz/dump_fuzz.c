/* Any bytes are refused with a message, or become a recording that holds what they said. */
#include "harness/sources/files/profiles/dump.h"
#include "harness/testing/fuzz.h"

#include <assert.h>
#include <math.h>

static void record(const struct plim_dump *dump)
{
    /* Nothing lies below this root, so no path in the input names a file. */
    static const struct plim_symbol_search nowhere = {.sysroot = "/dev/null/"};
    struct plim_recording recording;
    plim_recording_init(&recording, "fuzz");
    struct plim_symbols *symbols = plim_symbols_create(&recording);
    plim_symbols_search(symbols, &nowhere);
    plim_dump_vet(dump, symbols);
    plim_dump_record(dump, symbols, &recording, 1, 1);

    double total = 0;
    PLIM_VEC_EACH(const struct plim_dump_sample, sample, &dump->samples) {
        assert(isfinite(sample->amount) && sample->amount > 0 && isfinite(sample->blocks));
        total += sample->amount;
    }
    assert(fabs(recording.series.items[0].points.items[0].value - total) <= 1 + total * 1e-9);
    plim_symbols_destroy(symbols);
    plim_recording_fini(&recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plim_error err = {""};
    struct plim_dump dump;
    const int skimmed = plim_dump_skim(data, size, &dump, &err);
    plim_dump_fini(&dump);
    if (plim_dump_parse(data, size, &dump, &err) == 0) {
        assert(skimmed == 0);
        record(&dump);
    } else {
        assert(err.message[0] != '\0');
    }
    plim_dump_fini(&dump);
    return 0;
}
