#include "harness/runs/store/packing.h"

#include <math.h>
#include <string.h>

enum {
    TAG_DOUBLE = 1,
    TAG_REPEAT = 3,
};

static void put_byte(struct plim_packer *out, uint64_t bits)
{
    if (out->count == out->capacity) {
        out->capacity = 2 * out->capacity + 256;
        out->items = plim_realloc(out->items, out->capacity, 1);
    }
    out->items[out->count++] = (uint8_t)bits;
}

static uint64_t take_byte(struct plim_unpacker *in)
{
    if (in->left == 0) {
        in->broken = true;
        return 0;
    }
    in->left--;
    return *in->bytes++;
}

static void put_count(struct plim_packer *out, uint64_t count)
{
    for (; count >= 0x80; count >>= 7)
        put_byte(out, count | 0x80);
    put_byte(out, count);
}

static uint64_t take_count(struct plim_unpacker *in)
{
    uint64_t count = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = take_byte(in);
        count |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return count;
    }
    in->broken = true;
    return 0;
}

/* Gives 0 for a number that is not below `bound`. */
static size_t checked(struct plim_unpacker *in, uint64_t number, size_t bound)
{
    in->broken |= number >= bound;
    return in->broken ? 0 : (size_t)number;
}

/* Each element takes a byte at least, so a damaged length cannot ask for much memory. */
static size_t take_length(struct plim_unpacker *in)
{
    const uint64_t length = take_count(in);
    return checked(in, length, in->left + 1);
}

static bool is_whole(double number)
{
    return fabs(number) <= 0x1p52 && number == (double)(int64_t)number;
}

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static void put_number(struct plim_packer *out, double number, double *previous)
{
    if (is_whole(number) && is_whole(*previous)) {
        const int64_t change = (int64_t)number - (int64_t)*previous;
        put_count(out, (uint64_t)(change < 0 ? -2 * change - 1 : 2 * change) << 1);
    } else if (is_same(number, *previous)) {
        put_count(out, TAG_REPEAT);
    } else {
        uint64_t bits = 0;
        memcpy(&bits, &number, sizeof bits);
        put_count(out, TAG_DOUBLE);
        for (unsigned shift = 0; shift < 64; shift += 8)
            put_byte(out, bits >> shift);
    }
    *previous = number;
}

static double take_number(struct plim_unpacker *in, double *previous)
{
    const uint64_t code = take_count(in);
    if (code % 2 == 0) {
        const int64_t half = (int64_t)(code >> 2);
        *previous += (double)((code & 2) != 0 ? -half - 1 : half);
    } else if (code == TAG_DOUBLE) {
        uint64_t bits = 0;
        for (unsigned shift = 0; shift < 64; shift += 8)
            bits |= take_byte(in) << shift;
        memcpy(previous, &bits, sizeof bits);
    } else {
        in->broken |= code != TAG_REPEAT;
    }
    return *previous;
}

void plim_pack_strings(struct plim_packer *out, const struct plim_strings *strings)
{
    put_count(out, strings->count);
    for (size_t i = 0; i < strings->count; i++) {
        put_count(out, strlen(strings->items[i]));
        for (const char *at = strings->items[i]; *at != '\0'; at++)
            put_byte(out, (uint8_t)*at);
    }
}

void plim_unpack_strings(struct plim_unpacker *in, struct plim_strings *strings)
{
    for (size_t left = take_length(in); left > 0 && !in->broken; left--) {
        const size_t length = take_length(in);
        *PLIM_VEC_PUSH(strings) = plim_memdup(in->bytes, length);
        in->bytes += length;
        in->left -= length;
    }
}

void plim_pack_holdings(struct plim_packer *out, const struct plim_holdings *holdings)
{
    put_count(out, holdings->count);
    double stack = 0;
    PLIM_VEC_EACH(const struct plim_holding, holding, holdings) {
        put_number(out, holding->stack, &stack);
        put_number(out, holding->amount, &(double){0});
        put_number(out, holding->blocks, &(double){0});
    }
}

void plim_unpack_holdings(struct plim_unpacker *in, struct plim_holdings *holdings,
                          size_t stack_count)
{
    double stack = 0;
    for (size_t left = take_length(in); left > 0 && !in->broken; left--) {
        struct plim_holding *holding = PLIM_VEC_PUSH(holdings);
        take_number(in, &stack);
        in->broken |= !(stack >= 0 && stack < (double)stack_count);
        holding->stack = in->broken ? 0 : (uint32_t)stack;
        holding->amount = take_number(in, &(double){0});
        holding->blocks = take_number(in, &(double){0});
    }
}

void plim_pack_shares(struct plim_packer *out, const struct plim_shares *shares)
{
    put_count(out, shares->count);
    PLIM_VEC_EACH(const struct plim_share, part, shares) {
        put_count(out, part->number);
        put_number(out, part->share, &(double){0});
    }
}

void plim_unpack_shares(struct plim_unpacker *in, struct plim_shares *shares, size_t limit)
{
    for (size_t left = take_length(in); left > 0 && !in->broken; left--) {
        struct plim_share *part = PLIM_VEC_PUSH(shares);
        part->number = (uint32_t)checked(in, take_count(in), limit);
        part->share = take_number(in, &(double){0});
    }
}

void plim_pack_stack(struct plim_packer *out, const struct plim_stack *stack)
{
    put_count(out, stack->depth);
    for (uint32_t i = 0; i < stack->depth; i++)
        put_count(out, stack->frames[i]);
}

uint32_t *plim_unpack_stack(struct plim_unpacker *in, uint32_t *depth, size_t frame_count)
{
    *depth = (uint32_t)take_length(in);
    uint32_t *frames = plim_calloc(*depth, sizeof *frames);
    for (uint32_t i = 0; i < *depth; i++)
        frames[i] = (uint32_t)checked(in, take_count(in), frame_count);
    return frames;
}

/* Some of a series' points, not owned. */
struct stretch {
    const struct plim_point *items;
    size_t count;
};

static bool lie_together(struct stretch a, struct stretch b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = is_same(a.items[i].ops, b.items[i].ops) &&
               is_same(a.items[i].seconds, b.items[i].seconds);
    return same;
}

void plim_pack_batch(struct plim_packer *out, const struct plim_recording *recording,
                     const size_t *from)
{
    put_count(out, recording->series.count);
    struct stretch before = {0};
    for (size_t i = 0; i < recording->series.count; i++) {
        const struct plim_points *points = &recording->series.items[i].points;
        const struct stretch added = {points->items + from[i], points->count - from[i]};
        const bool shared = lie_together(added, before);
        put_count(out, 2 * added.count + shared);
        struct plim_point previous = {0};
        for (size_t j = 0; !shared && j < added.count; j++) {
            put_number(out, added.items[j].ops, &previous.ops);
            put_number(out, added.items[j].seconds, &previous.seconds);
        }
        for (size_t j = 0; j < added.count; j++)
            put_number(out, added.items[j].value, &previous.value);
        before = added;
    }
}

static struct stretch take_stretch(struct plim_unpacker *in, struct plim_points *points,
                                   struct stretch before)
{
    const uint64_t code = take_count(in);
    const bool shared = code % 2 != 0;
    in->broken |= shared && code / 2 != before.count;
    const size_t count = checked(in, code / 2, in->left + 1);
    const size_t first = points->count;
    struct plim_point previous = {0};
    for (size_t i = 0; i < count; i++) {
        struct plim_point *point = PLIM_VEC_PUSH(points);
        point->ops = shared ? before.items[i].ops : take_number(in, &previous.ops);
        point->seconds = shared ? before.items[i].seconds : take_number(in, &previous.seconds);
    }
    for (size_t i = 0; i < count; i++)
        points->items[first + i].value = take_number(in, &previous.value);
    return (struct stretch){points->items + first, count};
}

void plim_unpack_batch(struct plim_unpacker *in, struct plim_recording *recording)
{
    const size_t count = checked(in, take_count(in), recording->series.count + 1);
    struct stretch before = {0};
    for (size_t i = 0; i < count; i++)
        before = take_stretch(in, &recording->series.items[i].points, before);
}
