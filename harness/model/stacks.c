#include "harness/model/stacks.h"

#include "harness/util/text.h"

#include <assert.h>
#include <stdlib.h>

const char *plim_frame_module(const struct plim_frame *frame)
{
    return frame->module != NULL ? plim_text_basename(frame->module) : NULL;
}

bool plim_frame_in_host(const struct plim_frame *frame)
{
    return plim_text_equal(plim_frame_module(frame), "host") &&
           (frame->file == NULL || plim_path_matches("harness/*", frame->file));
}

uint32_t plim_stacks_add_frame(struct plim_stacks *stacks, const struct plim_frame *frame)
{
    assert(frame->function != NULL);
    const struct plim_frame own = {
        .function = plim_intern_text(&stacks->texts, frame->function),
        .file = plim_intern_text(&stacks->texts, frame->file),
        .module = plim_intern_text(&stacks->texts, frame->module),
        .line = frame->line,
        .installed = frame->installed,
    };
    const uintptr_t key[] = {(uintptr_t)own.function, (uintptr_t)own.file, (uintptr_t)own.module,
                             own.line};
    const uint32_t number = plim_intern(&stacks->frame_numbers, key, sizeof key);
    if (number == stacks->frames.count)
        *PLIM_VEC_PUSH(&stacks->frames) = own;
    return number;
}

uint32_t plim_stacks_add(struct plim_stacks *stacks, const uint32_t *frames, size_t depth)
{
    uint32_t unknown = 0;
    if (depth == 0) {
        unknown = plim_stacks_add_frame(stacks, &(struct plim_frame){.function = "(unknown)"});
        frames = &unknown;
        depth = 1;
    }
    const uint32_t number = plim_intern(&stacks->stack_numbers, frames, depth * sizeof *frames);
    if (number == stacks->stacks.count) {
        *PLIM_VEC_PUSH(&stacks->stacks) = (struct plim_stack){
            .frames = stacks->stack_numbers.keys.items[number].bytes,
            .depth = (uint32_t)depth,
        };
    }
    return number;
}

const struct plim_frame *plim_stacks_frame(const struct plim_stacks *stacks, uint32_t stack,
                                           uint32_t position)
{
    assert(stack < stacks->stacks.count && position < stacks->stacks.items[stack].depth);
    return &stacks->frames.items[stacks->stacks.items[stack].frames[position]];
}

const struct plim_frame *plim_stacks_blamed(const struct plim_stacks *stacks, uint32_t stack)
{
    assert(stack < stacks->stacks.count);
    return plim_stacks_frame(stacks, stack, stacks->stacks.items[stack].blamed);
}

uint32_t plim_stacks_queue_position(const struct plim_stacks *stacks, uint32_t stack)
{
    uint32_t position = 0;
    for (; position < stacks->stacks.items[stack].blamed; position++) {
        const char *module = plim_frame_module(plim_stacks_frame(stacks, stack, position));
        if (module != NULL && plim_text_starts_with(module, "libplimsoll-queues"))
            break;
    }
    return position;
}

void plim_stacks_fini(struct plim_stacks *stacks)
{
    free(stacks->frames.items);
    free(stacks->stacks.items);
    plim_intern_fini(&stacks->texts);
    plim_intern_fini(&stacks->frame_numbers);
    plim_intern_fini(&stacks->stack_numbers);
    *stacks = (struct plim_stacks){0};
}
