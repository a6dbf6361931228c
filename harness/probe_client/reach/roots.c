/* Each word outside the heap goes to the first root here that claims it. */
#include "harness/probe_client/procfs.h"
#include "harness/probe_client/reach/look.h"

#include <stdlib.h>
#include <string.h>

enum {
    RED_ZONE = 128,           /* a function may use this much below its stack pointer */
    THREAD_DESCRIPTOR = 2304, /* glibc's struct pthread, with the values of pthread_setspecific() */
    NEAR = 64,                /* without symbols, words this close are taken for one variable */
};

/* Takes the name in `root`. */
static void describe(struct plim_look *look, uint32_t block, struct plim_look_root root)
{
    if (block != PLIM_NO_BLOCK)
        *PLIM_VEC_PUSH(&look->roots) = root;
    else
        free(root.name);
}

static struct plim_place place_of(const struct plim_look_tls *tls, uint64_t address)
{
    return tls != NULL ? (struct plim_place){tls->module->start, true, address - tls->start}
                       : (struct plim_place){.address = address};
}

/* A root for each variable in a module's data, or else in its thread-local storage. */
static void add_variables(struct plim_look *look, const struct plim_look_tls *tls, uint64_t start,
                          uint64_t end)
{
    struct plim_graph *graph = &look->graph;
    for (uint64_t at = plim_graph_next_word(graph, start); at < end;) {
        uint64_t before = 0;
        uint64_t after = 0;
        const bool has_symbol =
            plim_variables_extent(look->variables, place_of(tls, at), &before, &after);
        const uint64_t first = at - before;
        uint64_t last = at + (has_symbol ? after : sizeof at);
        at = plim_graph_next_word(graph, last);
        while (!has_symbol && at < end && at - last < NEAR &&
               !plim_variables_extent(look->variables, place_of(tls, at), &before, &after)) {
            last = at + sizeof at;
            at = plim_graph_next_word(graph, last);
        }
        const enum plim_root root = tls != NULL ? PLIM_ROOT_THREAD : PLIM_ROOT_GLOBAL;
        describe(look, plim_graph_add_root(graph, root, first, last),
                 (struct plim_look_root){NULL, place_of(tls, first), has_symbol});
    }
}

static void add_modules(struct plim_look *look)
{
    PLIM_VEC_EACH(const struct plim_look_tls, tls, &look->tls) {
        if (tls->module->is_own)
            plim_graph_ignore(&look->graph, tls->start, tls->start + tls->module->tls_size);
        else
            add_variables(look, tls, tls->start, tls->start + tls->module->tls_size);
    }
    PLIM_VEC_EACH(const struct plim_storage_record, module, &look->modules) {
        if (module->is_own)
            plim_graph_ignore(&look->graph, module->start, module->end);
        else
            add_variables(look, NULL, module->start, module->end);
    }
}

static bool holds(const struct plim_look_mapping *mapping, uint64_t address)
{
    return mapping->start <= address && address < mapping->end;
}

static bool is_in_zone(const struct plim_look *look, uint64_t address)
{
    return look->client->hello.zone_start <= address && address < look->client->hello.zone_end;
}

/* The stack that the thread was started with, unless it is on another now. */
static const struct plim_look_mapping *stack_of(const struct plim_look *look,
                                                const struct plim_paused_thread *thread)
{
    PLIM_VEC_EACH(const struct plim_look_mapping, mapping, &look->mappings) {
        if (holds(mapping, thread->stack_pointer) && !is_in_zone(look, mapping->start) &&
            (mapping->is_main_stack || holds(mapping, thread->thread_pointer)))
            return mapping;
    }
    return NULL;
}

static struct plim_look_root name_for(const struct plim_look *look,
                                      const struct plim_paused_thread *thread, const char *part)
{
    char name[32] = "";
    if (thread->id == look->client->pid)
        return (struct plim_look_root){.name = plim_format("(%s of the main thread)", part)};
    plim_procfs_read(look->client->pid, name, sizeof name, "task/%d/comm", (int)thread->id);
    return (struct plim_look_root){
        .name = plim_format("(%s of thread %.*s)", part, (int)strcspn(name, "\n"), name)};
}

static void add_thread(struct plim_look *look, const struct plim_paused_thread *thread)
{
    struct plim_graph *graph = &look->graph;
    const struct plim_look_mapping *stack = stack_of(look, thread);
    const uint64_t descriptor = thread->thread_pointer;
    if (look->answerer.is_own && thread->id == (pid_t)look->answerer.thread) {
        if (stack != NULL)
            plim_graph_ignore(graph, thread->stack_pointer - RED_ZONE,
                              descriptor + THREAD_DESCRIPTOR);
        return;
    }
    describe(
        look,
        plim_graph_add_root(graph, PLIM_ROOT_THREAD, descriptor, descriptor + THREAD_DESCRIPTOR),
        name_for(look, thread, "specific data"));
    if (stack != NULL)
        describe(look,
                 plim_graph_add_root(graph, PLIM_ROOT_STACK, thread->stack_pointer - RED_ZONE,
                                     stack->is_main_stack ? stack->end : descriptor),
                 name_for(look, thread, "stack"));
    describe(look,
             plim_graph_add_values(graph, PLIM_ROOT_STACK, thread->registers, PLIM_REGISTER_LIMIT),
             name_for(look, thread, "stack"));
}

void plim_look_find_roots(struct plim_look *look)
{
    struct plim_graph *graph = &look->graph;
    add_modules(look);
    PLIM_VEC_EACH(const struct plim_paused_thread, thread, &look->pause.threads) {
        if (thread->is_stopped)
            add_thread(look, thread);
    }
    PLIM_VEC_EACH(const struct plim_paused_thread, thread, &look->pause.threads) {
        const struct plim_look_mapping *stack = stack_of(look, thread);
        if (stack != NULL) /* what calls have left behind */
            plim_graph_ignore(graph, stack->start, thread->stack_pointer);
    }
    describe(look,
             plim_graph_add_values(graph, PLIM_ROOT_KERNEL, look->epoll_data.items,
                                   look->epoll_data.count),
             (struct plim_look_root){.name = plim_strdup("(epoll data)")});
    /* Without a zone, any of these may be the allocator's, which points to every block. */
    PLIM_VEC_EACH(const struct plim_look_mapping, mapping, &look->mappings) {
        if (look->client->hello.zone_end != 0 && !is_in_zone(look, mapping->start))
            describe(look,
                     plim_graph_add_root(graph, PLIM_ROOT_MAPPING, mapping->start, mapping->end),
                     (struct plim_look_root){.name = plim_strdup("(mapped memory)")});
    }
}
