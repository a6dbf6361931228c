#include "harness/inprocess/probe/gauges.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SLOTS = 2 * PLIM_GAUGE_LIMIT,
    NAME_LIMIT = 200,
    HOLDER_LIMIT = 240
};

struct gauge {
    _Alignas(64) _Atomic int64_t value;
    int64_t lowest; /* since plim_gauges_mark() */
    uint64_t hash;  /* of the whole name, however much of it was kept */
    size_t text_size;
    atomic_bool listed;
    char text[NAME_LIMIT + 1 + HOLDER_LIMIT + 1]; /* as in a GAUGE record */
};

static struct gauge gauges[PLIM_GAUGE_LIMIT];
static atomic_size_t claimed;
static struct gauge *_Atomic slots[SLOTS];
static struct gauge overflow;

static struct gauge *claim(const char *name, const char *holder, uint64_t hash)
{
    const size_t index = claimed++;
    if (index >= PLIM_GAUGE_LIMIT)
        return NULL;
    struct gauge *gauge = &gauges[index];
    char *end = mempcpy(gauge->text, name, strnlen(name, NAME_LIMIT));
    end = mempcpy(end + 1, holder, strnlen(holder, HOLDER_LIMIT));
    gauge->text_size = (size_t)(end + 1 - gauge->text);
    gauge->hash = hash;
    return gauge;
}

_Atomic int64_t *plim_gauges_find(const char *name, const char *holder)
{
    const uint64_t hash = XXH3_64bits(name, strlen(name));
    struct gauge *fresh = NULL; /* stays unlisted if another thread brings the same name first */
    for (size_t i = hash % SLOTS;; i = (i + 1) % SLOTS) {
        struct gauge *found = slots[i];
        if (found == NULL) {
            fresh = fresh != NULL ? fresh : claim(name, holder != NULL ? holder : "", hash);
            if (fresh == NULL)
                return &overflow.value;
            if (atomic_compare_exchange_strong(&slots[i], &found, fresh)) {
                fresh->listed = true;
                return &fresh->value;
            }
        }
        if (found->hash == hash && strncmp(found->text, name, NAME_LIMIT) == 0)
            return &found->value;
    }
}

void plim_gauges_send(struct plim_wire *wire)
{
    for (size_t i = 0; i < claimed && i < PLIM_GAUGE_LIMIT; i++) {
        const struct plim_gauge_record record = {gauges[i].value};
        if (gauges[i].listed)
            plim_wire_put(wire, PLIM_RECORD_GAUGE, &record, sizeof record, gauges[i].text,
                          gauges[i].text_size);
    }
}

void plim_gauges_mark(void)
{
    for (size_t i = 0; i < claimed && i < PLIM_GAUGE_LIMIT; i++)
        gauges[i].lowest = gauges[i].value;
}

bool plim_gauges_fell(void)
{
    bool fell = false;
    for (size_t i = 0; i < claimed && i < PLIM_GAUGE_LIMIT; i++) {
        const int64_t value = gauges[i].value;
        if (value >= 0 && value < gauges[i].lowest) {
            gauges[i].lowest = value;
            fell = true;
        }
    }
    return fell;
}

bool plim_gauges_dropped(void)
{
    return claimed > PLIM_GAUGE_LIMIT;
}
