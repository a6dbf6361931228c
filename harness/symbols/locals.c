#include "harness/symbols/locals.h"

#include "harness/symbols/binary.h"
#include "harness/symbols/types.h"
#include "harness/util/text.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    NESTING_LIMIT = 64 /* bounds the walk, whatever a damaged file says */
};

struct search {
    struct plim_variables *variables;
    const struct plim_call_frame *frame;
    const struct plim_local_query *query;
    uint64_t instruction; /* as the file has it */
    uint64_t base;
    Dwarf_Die found;
    uint64_t offset;
};

/* The one operation that gives a place at an instruction, or NULL if it takes none or several. */
static const Dwarf_Op *simple_location(Dwarf_Die *die, unsigned name, uint64_t instruction)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    return dwarf_attr(die, name, &attribute) != NULL &&
                   dwarf_getlocation_addr(&attribute, instruction, &ops, &count, 1) == 1 &&
                   count == 1
               ? ops
               : NULL;
}

static uint64_t register_of(const struct plim_call_frame *frame, const Dwarf_Op *op)
{
    return op->atom >= DW_OP_reg0 && op->atom < DW_OP_reg0 + PLIM_FRAME_REGISTERS
               ? frame->registers[op->atom - DW_OP_reg0]
               : 0;
}

/* GCC counts from the canonical frame address, and Clang from a register. */
static uint64_t frame_base(Dwarf_Die function, const struct plim_call_frame *frame,
                           uint64_t instruction)
{
    const Dwarf_Op *op = simple_location(&function, DW_AT_frame_base, instruction);
    if (op == NULL)
        return 0;
    return op->atom == DW_OP_call_frame_cfa ? frame->end : register_of(frame, op);
}

/* A buffer of bytes may hold a stale copy of any pointer, so the word must be declared as one. */
static bool has_value(struct search *search, Dwarf_Die die)
{
    const Dwarf_Op *op = simple_location(&die, DW_AT_location, search->instruction);
    const struct plim_local_query *query = search->query;
    const struct plim_type type = plim_type_of(die);
    search->offset = 0;
    if (op == NULL || dwarf_diename(&die) == NULL)
        return false;
    if (op->atom != DW_OP_fbreg)
        return register_of(search->frame, op) == query->value;
    const uint64_t start = search->base + op->number - query->stack_start;
    const uint64_t size = plim_type_size(type);
    for (; search->offset < size; search->offset += sizeof *query->words) {
        const uint64_t index = (start + search->offset) / sizeof *query->words;
        if (index >= query->word_count)
            break;
        if (query->words[index] != query->value)
            continue;
        const struct plim_member member = plim_type_member(search->variables, type, search->offset);
        free(member.name);
        if (member.is_pointer)
            return true;
    }
    return false;
}

static bool search_scope(struct search *search, Dwarf_Die scope, unsigned depth)
{
    PLIM_DIE_EACH_CHILD(scope, child) {
        const int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
            has_value(search, child)) {
            search->found = child;
            return true;
        }
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
            depth < NESTING_LIMIT && dwarf_haspc(&child, search->instruction) == 1 &&
            search_scope(search, child, depth + 1))
            return true;
    }
    return false;
}

bool plim_locals_find(struct plim_variables *variables, const struct plim_call_frame *frame,
                      const struct plim_local_query *query, struct plim_variable *variable,
                      uint64_t *offset)
{
    struct plim_scope scopes[PLIM_INLINE_LIMIT];
    const size_t count = plim_variables_scopes(variables, frame->address, scopes);
    if (count == 0)
        return false;
    const struct plim_binary *binary = plim_variables_module(variables, frame->address);
    const Dwarf_Die function = scopes[count - 1].function;
    struct search search = {variables, frame, query, .instruction = frame->address - binary->bias};
    search.base = frame_base(function, frame, search.instruction);
    if (!search_scope(&search, function, 0))
        return false;
    *variable = (struct plim_variable){plim_strdup(dwarf_diename(&search.found)),
                                       .module = plim_text_basename(binary->mapping.path),
                                       .type = plim_type_of(search.found)};
    plim_variable_declare(variable, search.found);
    *offset = search.offset;
    return true;
}
