#include "reports/html/flame.h"

#include "reports/markup.h"
#include "reports/selection.h"
#include "reports/wording.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROOT = 0,
    ROW_HEIGHT = 20,
    MAX_ROWS = 128,
    MAX_NAME_BYTES = 200,
    FRAME_MARKUP_BYTES = 230, /* what a frame takes besides its names */
    KEPT_CALLERS = 2,         /* of those that every stack shares */
};

/* Narrower frames get no label until the script zooms in on them. */
static const double min_labelled_share = 0.03;

struct node {
    const struct plim_frame *frame; /* one of its function's; NULL for the root */
    uint32_t parent;
    uint32_t depth;
    double width; /* the sum of the sizes of its stacks' amounts */
    double net;   /* the sum of the amounts themselves */
    bool blamed;  /* it is a site of the result */
    bool drawn;
    uint32_t first_child; /* of those drawn, widest first; ROOT for none */
    uint32_t next_sibling;
};

struct tree {
    const struct plim_section *section;
    const struct plim_flame *flame;
    PLIM_VEC(struct node) nodes; /* a parent comes before its children */
    uint32_t skipped;            /* outermost frames that are left out */
};

static const struct plim_frame *outer_frame(const struct plim_stacks *stacks, uint32_t stack,
                                            uint32_t level)
{
    return plim_stacks_frame(stacks, stack, stacks->stacks.items[stack].depth - 1 - level);
}

/* Every stack begins in the same start-up code, whose rows would say nothing. */
static uint32_t shared_callers(const struct plim_stacks *stacks,
                               const struct plim_holdings *holdings)
{
    uint32_t shared = holdings->count > 0 ? UINT32_MAX : 0;
    PLIM_VEC_EACH(const struct plim_holding, holding, holdings) {
        const struct plim_stack *stack = &stacks->stacks.items[holding->stack];
        uint32_t level = 0;
        while (level < shared && level + stack->blamed + 1 < stack->depth &&
               outer_frame(stacks, holding->stack, level)->function ==
                   outer_frame(stacks, holdings->items[0].stack, level)->function)
            level++;
        shared = level;
    }
    return shared > KEPT_CALLERS ? shared - KEPT_CALLERS : 0;
}

static void add_amount(struct node *node, double amount)
{
    node->width += fabs(amount);
    node->net += amount;
}

static void grow_tree(struct tree *tree)
{
    const struct plim_result *result = tree->section->result;
    const struct plim_stacks *stacks = &result->recording.stacks;
    bool *is_site = plim_calloc(stacks->frames.count, sizeof *is_site);
    PLIM_VEC_EACH(const struct plim_site, site, &result->sites)
        is_site[plim_stacks_blamed(stacks, site->stack) - stacks->frames.items] = true;

    struct plim_intern children = {0};
    PLIM_VEC_PUSH(&tree->nodes);
    PLIM_VEC_EACH(const struct plim_holding, holding, tree->flame->holdings) {
        const struct plim_stack *stack = &stacks->stacks.items[holding->stack];
        uint32_t at = ROOT;
        add_amount(&tree->nodes.items[ROOT], holding->amount);
        for (uint32_t i = stack->depth - tree->skipped; i-- > 0;) {
            const struct plim_frame *frame = &stacks->frames.items[stack->frames[i]];
            const uintptr_t key[] = {at, (uintptr_t)frame->function};
            const uint32_t child = plim_intern(&children, key, sizeof key) + 1;
            if (child == tree->nodes.count)
                *PLIM_VEC_PUSH(&tree->nodes) = (struct node){
                    .frame = frame, .parent = at, .depth = stack->depth - tree->skipped - i};
            at = child;
            add_amount(&tree->nodes.items[at], holding->amount);
            tree->nodes.items[at].blamed |= i == stack->blamed && is_site[stack->frames[i]];
        }
    }
    plim_intern_fini(&children);
    free(is_site);
}

struct rank {
    double width;
    uint32_t node;
};

static int by_falling_width(const void *left, const void *right)
{
    const struct rank *a = left;
    const struct rank *b = right;
    const int order = (a->width < b->width) - (a->width > b->width);
    return order != 0 ? order : (a->node > b->node) - (a->node < b->node);
}

static struct plim_phrase origin_of(const struct tree *tree, const struct plim_frame *frame)
{
    const char *file = plim_report_relative(tree->section->report, frame->file);
    const char *origin = file != NULL ? file : frame->module;
    return plim_shortened(origin != NULL ? origin : "", MAX_NAME_BYTES);
}

static size_t cost_of(const struct tree *tree, const struct node *node)
{
    if (node->frame == NULL)
        return FRAME_MARKUP_BYTES;
    return FRAME_MARKUP_BYTES +
           plim_markup_size(plim_shortened(node->frame->function, MAX_NAME_BYTES).text) +
           plim_markup_size(origin_of(tree, node->frame).text);
}

/* Marks the widest nodes that fit as drawn, and links them. No child is wider than its parent. */
static void prune_tree(struct tree *tree)
{
    struct node *nodes = tree->nodes.items;
    struct rank *ranks = plim_calloc(tree->nodes.count, sizeof *ranks);
    size_t count = 0;
    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        if (nodes[i].depth < MAX_ROWS && nodes[i].width > 0)
            ranks[count++] = (struct rank){nodes[i].width, i};
    }
    qsort(ranks, count, sizeof *ranks, by_falling_width);
    size_t drawn = 0;
    for (size_t bytes = 0; drawn < count && bytes <= tree->section->flame_bytes; drawn++)
        bytes += cost_of(tree, &nodes[ranks[drawn].node]);
    while (drawn-- > 0) {
        const uint32_t i = ranks[drawn].node;
        nodes[i].drawn = true;
        if (i != ROOT) {
            nodes[i].next_sibling = nodes[nodes[i].parent].first_child;
            nodes[nodes[i].parent].first_child = i;
        }
    }
    free(ranks);
}

struct look {
    const char *style;
    const char *colour;
};

static struct look look_of(const struct tree *tree, const struct node *node)
{
    if (node->blamed)
        return (struct look){"site", "#f5806b"};
    if (tree->flame->differential && node->net != 0)
        return node->net > 0 ? (struct look){"grew", "#fbd0c2"}
                             : (struct look){"shrank", "#bfe5d0"};
    const bool own = node->frame != NULL && plim_in_repository(tree->section->report, node->frame);
    return own && !tree->flame->differential ? (struct look){"own", "#bcd9f3"}
                                             : (struct look){"other", "#dfe4ea"};
}

/* The script reads the lines of the title: name, amount, share and origin. */
static void draw_frame(const struct tree *tree, const struct node *node, double left)
{
    FILE *out = tree->section->out;
    const double total = tree->nodes.items[ROOT].width;
    const char *function = node->frame != NULL ? node->frame->function : "all";
    const struct plim_phrase name = plim_shortened(function, MAX_NAME_BYTES);
    const struct plim_phrase amount = tree->flame->differential
                                          ? plim_phrase_change(tree->flame->unit, node->net)
                                          : plim_phrase_amount(tree->flame->unit, node->net);
    const struct look look = look_of(tree, node);
    plim_markup(out,
                "<svg class=\"%s\" x=\"%.9g%%\" y=\"%u\" width=\"%.6g%%\" height=\"%d\">"
                "<title>%s\n%s\n%s\n%s</title><rect width=\"100%%\" height=\"%d\" fill=\"%s\" "
                "stroke=\"#fff\"/>",
                look.style, 100 * left / total, node->depth * ROW_HEIGHT, 100 * node->width / total,
                ROW_HEIGHT, name.text, amount.text, plim_phrase_percent(node->width / total).text,
                node->frame != NULL ? origin_of(tree, node->frame).text : "", ROW_HEIGHT,
                look.colour);
    if (node->width >= total * min_labelled_share)
        plim_markup(out, "<text x=\"5\" y=\"14\">%s%s (%s)</text>", node->blamed ? "◆ " : "",
                    name.text, amount.text);
    fputs("</svg>\n", out);
}

/* A parent, then its children from left to right. */
static void draw_subtree(const struct tree *tree, uint32_t top, double left)
{
    const struct node *nodes = tree->nodes.items;
    draw_frame(tree, &nodes[top], left);
    for (uint32_t i = nodes[top].first_child; i != ROOT; i = nodes[i].next_sibling) {
        draw_subtree(tree, i, left);
        left += nodes[i].width;
    }
}

static void write_folded_away(const struct tree *tree)
{
    size_t count = 0;
    double widest = 0;
    PLIM_VEC_EACH(const struct node, node, &tree->nodes) {
        if (!node->drawn && node->width > 0) {
            count++;
            widest = fmax(widest, node->width);
        }
    }
    if (count > 0)
        plim_markup(tree->section->out,
                    "<p class=\"aside\">Folded into their callers: %s, none over %s. "
                    "<code>--pprof</code> and <code>--folded</code> keep every stack.</p>\n",
                    plim_phrase_count((double)count, "frame").text,
                    plim_phrase_amount(tree->flame->unit, widest).text);
    if (tree->skipped > 0)
        plim_markup(tree->section->out,
                    "<p class=\"aside\">Left out: %s that every stack shares.</p>\n",
                    plim_phrase_count(tree->skipped, "outer frame").text);
}

void plim_html_flame(const struct plim_section *section, const struct plim_flame *flame)
{
    struct tree tree = {
        .section = section,
        .flame = flame,
        .skipped = shared_callers(&section->result->recording.stacks, flame->holdings),
    };
    grow_tree(&tree);
    prune_tree(&tree);
    uint32_t rows = 0;
    PLIM_VEC_EACH(const struct node, node, &tree.nodes)
        rows = node->drawn && node->depth >= rows ? node->depth + 1 : rows;
    if (rows == 0) {
        fputs("<p>Nothing is held.</p>\n", section->out);
    } else {
        plim_markup(section->out,
                    "<svg class=\"flame\" width=\"100%%\" height=\"%u\" role=\"img\" "
                    "aria-label=\"Flame graph\" font-size=\"12\" font-family=\"sans-serif\">\n",
                    rows * ROW_HEIGHT);
        draw_subtree(&tree, ROOT, 0);
        fputs("</svg>\n", section->out);
        write_folded_away(&tree);
    }
    free(tree.nodes.items);
}
