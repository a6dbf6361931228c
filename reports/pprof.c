/*
 * The live heap as a gzipped pprof profile, symbols included. Its values are already scaled up, as
 * the format expects. Each sample has the label "workload", to tell several results apart.
 */
#include "harness/util/pprof/signature.h"
#include "harness/util/text.h"
#include "reports/reports.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include <assert.h>
#include <math.h>
#include <profile.pb-c.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct builder {
    const struct plim_report *report;
    struct plim_intern strings;
    struct plim_intern mapping_numbers;
    struct plim_intern function_numbers;
    PLIM_VEC(Pprof__Mapping *) mappings;
    PLIM_VEC(Pprof__Function *) functions;
    PLIM_VEC(Pprof__Location *) locations;
    PLIM_VEC(Pprof__Sample *) samples;
    PLIM_VEC(void *) blocks; /* all that the messages are made of */
};

static void *keep(struct builder *builder, const void *bytes, size_t size)
{
    return *PLIM_VEC_PUSH(&builder->blocks) = plim_memdup(bytes, size);
}

static int64_t string_number(struct builder *builder, const char *text)
{
    char *printable = plim_text_printable(text);
    const uint32_t number = plim_intern(&builder->strings, printable, strlen(printable));
    free(printable);
    return number;
}

/* A mapping says that its symbols are all here, so that pprof does not look for the binary. */
static uint64_t mapping_id(struct builder *builder, const char *module)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.filename = string_number(builder, module);
    mapping.id = 1 + (uint64_t)plim_intern(&builder->mapping_numbers, &mapping.filename,
                                           sizeof mapping.filename);
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    if (mapping.id > builder->mappings.count)
        *PLIM_VEC_PUSH(&builder->mappings) = keep(builder, &mapping, sizeof mapping);
    return mapping.id;
}

static uint64_t function_id(struct builder *builder, const struct plim_frame *frame)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = string_number(builder, frame->function);
    function.filename = string_number(builder, plim_report_relative(builder->report, frame->file));
    const int64_t key[] = {function.name, function.filename};
    function.id = 1 + (uint64_t)plim_intern(&builder->function_numbers, key, sizeof key);
    if (function.id > builder->functions.count)
        *PLIM_VEC_PUSH(&builder->functions) = keep(builder, &function, sizeof function);
    return function.id;
}

static uint64_t add_location(struct builder *builder, const struct plim_frame *frame)
{
    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function_id(builder, frame);
    line.line = frame->line;
    Pprof__Line *lines[] = {keep(builder, &line, sizeof line)};

    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = builder->locations.count + 1;
    location.mapping_id = mapping_id(builder, frame->module);
    location.n_line = PLIM_LEN(lines);
    location.line = keep(builder, lines, sizeof lines);
    *PLIM_VEC_PUSH(&builder->locations) = keep(builder, &location, sizeof location);
    return location.id;
}

/* `known` has the location of each of the recording's frames, or 0 until it is first needed. */
static uint64_t *locations_of(struct builder *builder, const struct plim_stacks *stacks,
                              const struct plim_stack *stack, uint64_t *known)
{
    uint64_t *ids = plim_calloc(stack->depth, sizeof *ids);
    for (uint32_t i = 0; i < stack->depth; i++) {
        const uint32_t frame = stack->frames[i];
        if (known[frame] == 0)
            known[frame] = add_location(builder, &stacks->frames.items[frame]);
        ids[i] = known[frame];
    }
    return *PLIM_VEC_PUSH(&builder->blocks) = ids;
}

static int64_t whole(double number)
{
    return fabs(number) < 0x1p63 ? llround(number) : 0;
}

static void add_heap(struct builder *builder, const struct plim_recording *recording,
                     const char *name)
{
    const struct plim_snapshot *heap = plim_final_heap(recording);
    if (heap == NULL)
        return;
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = string_number(builder, "workload");
    label.str = string_number(builder, name);
    Pprof__Label *labels[] = {keep(builder, &label, sizeof label)};

    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_label = PLIM_LEN(labels);
    sample.label = keep(builder, labels, sizeof labels);
    uint64_t *known = plim_calloc(recording->stacks.frames.count, sizeof *known);
    PLIM_VEC_EACH(const struct plim_holding, holding, &heap->holdings) {
        const struct plim_stack *stack = &recording->stacks.stacks.items[holding->stack];
        const int64_t values[] = {whole(holding->blocks), whole(holding->amount)};
        sample.n_location_id = stack->depth;
        sample.location_id = locations_of(builder, &recording->stacks, stack, known);
        sample.n_value = PLIM_LEN(values);
        sample.value = keep(builder, values, sizeof values);
        *PLIM_VEC_PUSH(&builder->samples) = keep(builder, &sample, sizeof sample);
    }
    free(known);
}

static Pprof__ValueType *value_type(struct builder *builder, const char *type, const char *unit)
{
    Pprof__ValueType message = PPROF__VALUE_TYPE__INIT;
    message.type = string_number(builder, type);
    message.unit = string_number(builder, unit);
    return keep(builder, &message, sizeof message);
}

static void write_gzipped(FILE *out, uint8_t *bytes, size_t size)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16,
        MEMORY_LEVEL = 8,
    };
    assert(size <= UINT32_MAX);
    z_stream stream = {.avail_in = (uInt)size};
    stream.next_in = bytes;
    int rc = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                          Z_DEFAULT_STRATEGY);
    plim_allocated(rc == Z_OK ? &stream : NULL);
    while (rc == Z_OK) {
        uint8_t chunk[16384];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        rc = deflate(&stream, Z_FINISH);
        fwrite(chunk, 1, sizeof chunk - stream.avail_out, out);
    }
    assert(rc == Z_STREAM_END);
    deflateEnd(&stream);
}

static void write_profile(FILE *out, struct builder *builder)
{
    Pprof__ValueType *types[] = {value_type(builder, "inuse_objects", "count"),
                                 value_type(builder, "inuse_space", "bytes")};
    Pprof__Profile profile = PPROF__PROFILE__INIT;
    profile.n_sample_type = PLIM_LEN(types);
    profile.sample_type = types;
    profile.default_sample_type = types[1]->type;
    profile.period_type = value_type(builder, "space", "bytes");
    profile.time_nanos = whole((double)builder->report->started * 1e9);
    int64_t signature = string_number(builder, PLIM_PPROF_SIGNATURE);
    profile.n_comment = 1;
    profile.comment = &signature;
    profile.n_sample = builder->samples.count;
    profile.sample = builder->samples.items;
    profile.n_mapping = builder->mappings.count;
    profile.mapping = builder->mappings.items;
    profile.n_location = builder->locations.count;
    profile.location = builder->locations.items;
    profile.n_function = builder->functions.count;
    profile.function = builder->functions.items;
    profile.n_string_table = builder->strings.keys.count;
    profile.string_table = plim_calloc(profile.n_string_table, sizeof *profile.string_table);
    for (size_t i = 0; i < profile.n_string_table; i++) {
        const struct plim_intern_key *key = &builder->strings.keys.items[i];
        profile.string_table[i] = (ProtobufCBinaryData){.len = key->size, .data = key->bytes};
    }
    uint8_t *packed = plim_calloc(pprof__profile__get_packed_size(&profile), 1);
    write_gzipped(out, packed, pprof__profile__pack(&profile, packed));
    free(packed);
    free(profile.string_table);
}

void plim_write_pprof(FILE *out, const struct plim_report *report)
{
    struct builder builder = {.report = report};
    string_number(&builder, "");
    struct plim_strings names = plim_distinct_names(report);
    for (size_t i = 0; i < names.count; i++)
        add_heap(&builder, &report->results.items[i].recording, names.items[i]);
    plim_strings_fini(&names);
    write_profile(out, &builder);

    for (size_t i = 0; i < builder.blocks.count; i++)
        free(builder.blocks.items[i]);
    free(builder.blocks.items);
    free(builder.samples.items);
    free(builder.locations.items);
    free(builder.functions.items);
    free(builder.mappings.items);
    plim_intern_fini(&builder.function_numbers);
    plim_intern_fini(&builder.mapping_numbers);
    plim_intern_fini(&builder.strings);
}
