/*
 * The blobs of a store: runs of numbers, most of which are whole and close to the one before.
 *
 * A count is an unsigned LEB128. A number is a count c that says how it follows from the previous
 * one of its column, which starts at 0: an even c is the zigzag code of a whole difference, times
 * two; 1 is followed by the number as a little-endian IEEE double; 3 is the previous number again.
 */
#ifndef PLIM_RUNS_STORE_PACKING_H
#define PLIM_RUNS_STORE_PACKING_H

#include "harness/model/result.h"

struct plim_packer {
    uint8_t *items;
    size_t count;
    size_t capacity;
};

/* Reading past the end gives zeroes and sets `broken`. */
struct plim_unpacker {
    const uint8_t *bytes;
    size_t left;
    bool broken;
};

/* A list is its length, then each element. */
void plim_pack_strings(struct plim_packer *out, const struct plim_strings *strings);
void plim_unpack_strings(struct plim_unpacker *in, struct plim_strings *strings);

void plim_pack_holdings(struct plim_packer *out, const struct plim_holdings *holdings);
void plim_unpack_holdings(struct plim_unpacker *in, struct plim_holdings *holdings,
                          size_t stack_count);

void plim_pack_shares(struct plim_packer *out, const struct plim_shares *shares);
/* Their numbers must be below `limit`. */
void plim_unpack_shares(struct plim_unpacker *in, struct plim_shares *shares, size_t limit);

void plim_pack_stack(struct plim_packer *out, const struct plim_stack *stack);
/* Returns the frame numbers, for the caller to free. */
uint32_t *plim_unpack_stack(struct plim_unpacker *in, uint32_t *depth, size_t frame_count);

/*
 * The points of each series from its entry in `from` on. For each series: twice the number of
 * points, plus 1 if they lie where those of the series before it do; unless so, their operations
 * and seconds; then their values.
 */
void plim_pack_batch(struct plim_packer *out, const struct plim_recording *recording,
                     const size_t *from);
/* Appends to the recording's series. */
void plim_unpack_batch(struct plim_unpacker *in, struct plim_recording *recording);

#endif
