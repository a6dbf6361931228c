/* Takes in the probe's tables of sites, extents and blocks. */
#include "harness/probe_client/reach/look.h"

#include <stdlib.h>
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

struct tables {
    PLIM_VEC(struct plim_extent_record) extents;
    PLIM_VEC(struct plim_block_record) blocks; /* only where there are no extents */
    bool has_laid_out;
};

/* The addresses come inverted, so this puts the lowest first. */
static int by_address(const void *left, const void *right)
{
    const struct plim_extent_record *a = left;
    const struct plim_extent_record *b = right;
    return (a->inverted_start < b->inverted_start) - (a->inverted_start > b->inverted_start);
}

static void lay_out(struct plim_graph *graph, struct tables *tables)
{
    if (tables->has_laid_out || tables->extents.count == 0)
        return;
    tables->has_laid_out = true;
    qsort(tables->extents.items, tables->extents.count, sizeof *tables->extents.items, by_address);
    PLIM_VEC_EACH(const struct plim_extent_record, extent, &tables->extents)
        plim_graph_add_extent(graph, ~extent->inverted_start, extent->block_size,
                              (uint32_t)extent->count);
}

static void label(struct plim_look *look, const struct plim_block_record *block)
{
    uint32_t site = 0;
    const bool is_known =
        plim_intern_find(&look->site_numbers, &block->site, sizeof block->site, &site);
    /* Each followed block is a test of the extents, which nothing may be called lost without. */
    look->has_all_blocks &= plim_graph_label(&look->graph, ~block->inverted_start, block->size,
                                             is_known ? site + 1 : 0, block->birth);
}

static void take_blocks(struct plim_look *look, struct tables *tables, struct plim_record *record)
{
    lay_out(&look->graph, tables);
    for (struct plim_block_record block; record->size >= sizeof block;) {
        plim_record_take(record, &block, sizeof block);
        if (tables->has_laid_out)
            label(look, &block);
        else
            *PLIM_VEC_PUSH(&tables->blocks) = block;
    }
}

int plim_look_ask_blocks(struct plim_look *look, struct plim_error *err)
{
    struct plim_client *client = look->client;
    struct tables tables = {0};
    struct plim_record record;
    look->has_all_blocks = true;
    int rc =
        plim_channel_ask(&client->channel, (struct plim_request){.type = PLIM_ASK_BLOCKS}, err);
    while (rc >= 0 && (rc = plim_client_read(client, &record, err)) > 0) {
        if (record.type == PLIM_RECORD_EXTENT)
            plim_record_take(&record, PLIM_VEC_PUSH(&tables.extents), sizeof *tables.extents.items);
        else if (record.type == PLIM_RECORD_BLOCKS)
            take_blocks(look, &tables, &record);
    }
    look->has_all_blocks &= tables.has_laid_out;
    PLIM_VEC_EACH(const struct plim_block_record, block, &tables.blocks)
        *PLIM_VEC_PUSH(&tables.extents) =
            (struct plim_extent_record){block->inverted_start, block->size, 1};
    lay_out(&look->graph, &tables);
    PLIM_VEC_EACH(const struct plim_block_record, block, &tables.blocks)
        label(look, block);
    free(tables.blocks.items);
    free(tables.extents.items);
    return rc;
}
