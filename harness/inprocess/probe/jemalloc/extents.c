/*
 * jemalloc cuts its mappings into extents, and will say of the first page of each how long it is
 * and into how many blocks it is divided. So a mapping can be walked from its start.
 *
 * Asking about an address far from any extent crashes it. So only its own mappings are walked, and
 * not those of its metadata, which begin with their own size.
 */
#include "harness/inprocess/probe/extents.h"

#include "harness/inprocess/probe/allocator.h"
#include "harness/inprocess/probe/blocks_protocol.h"
#include "harness/inprocess/probe/jemalloc/control.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    MAPPING_LIMIT = 16384,      /* each is larger than the last of its arena */
    SMALLEST_MAPPING = 2 << 20, /* smaller ones are its tests of the kernel */
};

/* jemalloc's inspect_extent_util_stats_t. */
struct utilization {
    size_t free_blocks;
    size_t blocks;
    size_t bytes;
};

static struct plim_range mappings[MAPPING_LIMIT];
static atomic_size_t mapping_count;
static atomic_bool has_holes;

void plim_extents_mapped(struct plim_range range)
{
    if (range.end - range.start < SMALLEST_MAPPING)
        return;
    const size_t position = mapping_count++;
    if (position < MAPPING_LIMIT)
        mappings[position] = range;
}

void plim_extents_withdrawn(struct plim_range range)
{
    for (size_t i = 0; i < mapping_count && i < MAPPING_LIMIT && !has_holes; i++)
        has_holes = range.start < mappings[i].end && mappings[i].start < range.end;
}

static bool is_metadata(struct plim_range mapping)
{
    return *(const size_t *)mapping.start == mapping.end - mapping.start;
}

/*
 * A free extent has no size class, and reads as something that does not fit it. One in use is its
 * blocks exactly, or one and a page of padding, or the smallest large size if it holds a sampled
 * small block.
 */
static bool is_in_use(uintptr_t start, struct utilization extent, size_t page)
{
    const struct plim_size_classes *classes = plim_allocator_classes();
    const size_t size = sallocx((const void *)start, 0);
    const size_t least_large = classes->sizes[classes->small_count];
    if (extent.blocks > 1)
        return size * extent.blocks == extent.bytes;
    return size > 0 && size <= extent.bytes &&
           extent.bytes <= (size > least_large ? size : least_large) + page;
}

/* With its padding, a sampled small block would be unlike the other nodes of its list, and cut it.
 */
static size_t block_size(uintptr_t start, struct utilization extent)
{
    const struct plim_size_classes *classes = plim_allocator_classes();
    const size_t size = sallocx((const void *)start, 0);
    return size < classes->sizes[classes->small_count] ? size : extent.bytes;
}

/* Returns where the last extent ends, which may be in the next mapping. */
static uintptr_t send_range(struct plim_wire *wire, struct plim_range range, const size_t *query,
                            size_t query_length)
{
    const size_t page = (size_t)getpagesize();
    uintptr_t at = range.start;
    while (at < range.end) {
        struct utilization extent = {0};
        size_t size = sizeof extent;
        mallctlbymib(query, query_length, &extent, &size, &at, sizeof at);
        if (extent.blocks > 0 && is_in_use(at, extent, page)) {
            const struct plim_extent_record record = {~at, block_size(at, extent), extent.blocks};
            plim_wire_put(wire, PLIM_RECORD_EXTENT, &record, sizeof record, NULL, 0);
        }
        at += extent.bytes > page ? extent.bytes : page;
    }
    return at;
}

void plim_extents_send(struct plim_wire *wire)
{
    size_t query[3];
    size_t length = sizeof query / sizeof *query;
    const size_t count = mapping_count;
    /* Its first mapping is always metadata, which shows that the test for that still holds. */
    if (count == 0 || count > MAPPING_LIMIT || has_holes || !is_metadata(mappings[0]) ||
        !control_is_on("opt.retain") || control_is_on("config.debug") ||
        mallctlnametomib("experimental.utilization.batch_query", query, &length) != 0)
        return;
    uintptr_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        struct plim_range range = mappings[i];
        if (range.start == 0 || range.end == 0 || is_metadata(range))
            continue;
        if (i > 0 && mappings[i - 1].end == range.start && reached > range.start)
            range.start = reached;
        reached = send_range(wire, range, query, length);
    }
}
