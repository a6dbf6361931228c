#include "harness/symbols/spans.h"

#include "harness/util/memory.h"

#include <stdlib.h>

void plim_spans_add(struct plim_spans *spans, uint64_t start, uint64_t end, size_t value)
{
    if (start > 1 && start < end)
        *PLIM_VEC_PUSH(spans) = (struct plim_span){start, end, value};
}

/* Of equal ranges the first added sorts last and is found, as it is the copy that a linker keeps.
 */
static int by_address(const void *left, const void *right)
{
    const struct plim_span *a = left;
    const struct plim_span *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->value < b->value) - (a->value > b->value);
}

void plim_spans_sort(struct plim_spans *spans)
{
    if (spans->count > 0)
        qsort(spans->items, spans->count, sizeof *spans->items, by_address);
}

const struct plim_span *plim_spans_find(const struct plim_spans *spans, uint64_t address)
{
    size_t low = 0;
    size_t high = spans->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < spans->items[low - 1].end ? &spans->items[low - 1] : NULL;
}
