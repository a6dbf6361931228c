/* Ranges of addresses, each with a value: add them all, sort once, then look up. */
#ifndef PLIM_SYMBOLS_SPANS_H
#define PLIM_SYMBOLS_SPANS_H

#include <stddef.h>
#include <stdint.h>

struct plim_span {
    uint64_t start;
    uint64_t end;
    size_t value;
};

struct plim_spans {
    struct plim_span *items;
    size_t count;
    size_t capacity;
};

/* Leaves out an empty range, and one at address 0 or 1, where linkers put discarded code. */
void plim_spans_add(struct plim_spans *spans, uint64_t start, uint64_t end, size_t value);
void plim_spans_sort(struct plim_spans *spans);

/* The last span that starts at or before `address`, if it covers it; otherwise NULL. */
const struct plim_span *plim_spans_find(const struct plim_spans *spans, uint64_t address);

#endif
