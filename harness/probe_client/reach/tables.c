/* Takes in the probe's tables of sites, extents and blocks. */
#include "harness/probe_client/reach/look.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint32_t plim_look_stack(struct plim_look *look, struct plim_look_site *site)
{
    if (site->stack == PLIM_NO_STACK)
        site->stack = plim_symbols_stack(look->client->symbols, site->addresses, site->depth);
    return site->stack;
}

/* Stacks that are the same out to the blamed line make one kind of thing, whoever called it. */
static uint32_t kind_of(const struct plim_look *look, const struct plim_look_site *site,
                        struct plim_intern *kinds)
{
    if (site->stack == PLIM_NO_STACK)
        return 1 + plim_intern(kinds, site->addresses, site->depth * sizeof *site->addresses);
    const struct plim_stack *stack = &look->client->recording->stacks.stacks.items[site->stack];
    return 1 + plim_intern(kinds, stack->frames, (stack->blamed + 1) * sizeof *stack->frames);
}

static void take_fate(struct plim_look *look, struct plim_record *record, struct plim_intern *kinds)
{
    const struct plim_client *client = look->client;
    struct plim_look_site site = {.stack = PLIM_NO_STACK};
    plim_record_take(record, &site.record, sizeof site.record);
    const uint32_t number = site.record.site;
    const bool is_release = site.record.made_by != 0;
    if (!is_release && plim_intern(&look->site_numbers, &number, sizeof number) < look->sites.count)
        return;
    site.depth = record->size / sizeof *site.addresses;
    site.addresses = plim_memdup(record->bytes, record->size);
    uint32_t known = 0;
    if (plim_intern_find(&client->site_numbers, &number, sizeof number, &known))
        site.stack = client->sites.items[known].stack;
    if (is_release) {
        *PLIM_VEC_PUSH(&look->releases) = site;
    } else {
        *PLIM_VEC_PUSH(&look->sites) = site;
        plim_graph_add_site(&look->graph, kind_of(look, &site, kinds));
    }
}

int plim_look_ask_fates(struct plim_look *look, struct plim_error *err)
{
    struct plim_client *client = look->client;
    struct plim_intern kinds = {0};
    struct plim_record record;
    const struct plim_request request = {PLIM_ASK_FATES, .a = (uint64_t)getpid(),
                                         .b = look->is_of_all};
    int rc = plim_channel_ask(&client->channel, request, err);
    while (rc >= 0 && (rc = plim_client_read(client, &record, err)) > 0) {
        if (record.type == PLIM_RECORD_ANSWERER)
            plim_record_take(&record, &look->answerer, sizeof look->answerer);
        else if (record.type == PLIM_RECORD_STORAGE)
            plim_record_take(&record, PLIM_VEC_PUSH(&look->modules), sizeof *look->modules.items);
        else if (record.type == PLIM_RECORD_FATE)
            take_fate(look, &record, &kinds);
    }
    plim_intern_fini(&kinds);
    return rc;
}

/* The addresses come inverted, so this puts the lowest first. */
static int by_address(const void *left, const void *right)
{
    const struct plim_extent_record *a = left;
    const struct plim_extent_record *b = right;
    return (a->inverted_start < b->inverted_start) - (a->inverted_start > b->inverted_start);
}

static void take_blocks(struct plim_look *look, const struct plim_record *record)
{
    const size_t count = record->size / sizeof *look->blocks.items;
    if (count == 0)
        return;
    if (look->blocks.count + count > look->blocks.capacity) {
        look->blocks.capacity = 2 * look->blocks.capacity + count;
        look->blocks.items =
            plim_realloc(look->blocks.items, look->blocks.capacity, sizeof *look->blocks.items);
    }
    memcpy(look->blocks.items + look->blocks.count, record->bytes,
           count * sizeof *look->blocks.items);
    look->blocks.count += count;
}

int plim_look_ask_blocks(struct plim_look *look, struct plim_error *err)
{
    struct plim_client *client = look->client;
    PLIM_VEC(struct plim_extent_record) extents = {0};
    struct plim_record record;
    int rc =
        plim_channel_ask(&client->channel, (struct plim_request){.type = PLIM_ASK_BLOCKS}, err);
    while (rc >= 0 && (rc = plim_client_read(client, &record, err)) > 0) {
        if (record.type == PLIM_RECORD_EXTENT)
            plim_record_take(&record, PLIM_VEC_PUSH(&extents), sizeof *extents.items);
        else if (record.type == PLIM_RECORD_BLOCKS)
            take_blocks(look, &record);
    }
    look->has_all_blocks = extents.count > 0;
    for (size_t i = 0; !look->has_all_blocks && i < look->blocks.count; i++)
        *PLIM_VEC_PUSH(&extents) = (struct plim_extent_record){look->blocks.items[i].inverted_start,
                                                               look->blocks.items[i].size, 1};
    if (extents.count > 0)
        qsort(extents.items, extents.count, sizeof *extents.items, by_address);
    PLIM_VEC_EACH(const struct plim_extent_record, extent, &extents)
        look->has_all_blocks &= plim_graph_add_extent(&look->graph, ~extent->inverted_start,
                                                      extent->block_size, (uint32_t)extent->count);
    free(extents.items);
    return rc;
}

void plim_look_label_blocks(struct plim_look *look)
{
    PLIM_VEC_EACH(const struct plim_block_record, block, &look->blocks) {
        uint32_t site = 0;
        const bool is_known =
            plim_intern_find(&look->site_numbers, &block->site, sizeof block->site, &site);
        /* Each followed block is a test of the extents, which nothing may be called lost without.
         */
        look->has_all_blocks &= plim_graph_label(&look->graph, ~block->inverted_start, block->size,
                                                 is_known ? site + 1 : 0, block->birth);
    }
    free(look->blocks.items);
    memset(&look->blocks, 0, sizeof look->blocks);
}
