#include "harness/symbols/types.h"

#include "harness/util/text.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum {
    NESTING_LIMIT = 64, /* bounds every walk, whatever a damaged file says */
    QUANTUM = 16,       /* jemalloc's size classes lie this far apart, or at most a fifth */
};

static const struct plim_type unknown;

bool plim_type_is_known(struct plim_type type)
{
    return type.die.addr != NULL;
}

/* Without typedefs and qualifiers. `void` is unknown. */
static struct plim_type peeled(struct plim_type type)
{
    struct plim_type bare;
    return plim_type_is_known(type) && dwarf_peel_type(&type.die, &bare.die) == 0 ? bare : unknown;
}

static int tag_of(struct plim_type type)
{
    type = peeled(type);
    return plim_type_is_known(type) ? dwarf_tag(&type.die) : 0;
}

static bool is_struct(struct plim_type type)
{
    return tag_of(type) == DW_TAG_structure_type || tag_of(type) == DW_TAG_class_type;
}

bool plim_type_is_pointer(struct plim_type type)
{
    const int tag = tag_of(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

static const char *own_name(struct plim_type type)
{
    const char *name = plim_type_is_known(type) ? dwarf_diename(&type.die) : NULL;
    return name != NULL ? name : "";
}

/* The name of the struct itself, or else the typedef that it goes by. */
static const char *bare_name(struct plim_type type)
{
    return own_name(peeled(type))[0] != '\0' ? own_name(peeled(type)) : own_name(type);
}

/* C and C++ keep such names for their libraries. */
static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

uint64_t plim_type_size(struct plim_type type)
{
    Dwarf_Word size = 0;
    return plim_type_is_known(type) && dwarf_aggregate_size(&type.die, &size) == 0 ? size : 0;
}

/* Each compilation unit has its own copy of a struct. */
bool plim_type_equal(struct plim_type a, struct plim_type b)
{
    for (unsigned depth = 0;
         depth < NESTING_LIMIT && plim_type_is_pointer(a) && plim_type_is_pointer(b); depth++) {
        a = plim_type_of(peeled(a).die);
        b = plim_type_of(peeled(b).die);
    }
    return peeled(a).die.addr == peeled(b).die.addr ||
           (bare_name(a)[0] != '\0' && strcmp(bare_name(a), bare_name(b)) == 0 &&
            plim_type_size(a) == plim_type_size(b));
}

bool plim_type_is_node_base(struct plim_type type)
{
    const char *name = bare_name(type);
    const char *mark = strstr(name, "_node_base");
    return is_reserved(name) && mark != NULL && mark < name + strcspn(name, "<");
}

char *plim_type_name(struct plim_type type)
{
    if (plim_type_is_pointer(type)) {
        const char *target = bare_name(plim_type_of(peeled(type).die));
        return plim_format("%s *", target[0] != '\0' ? target : "void");
    }
    return bare_name(type)[0] != '\0' ? plim_strdup(bare_name(type)) : NULL;
}

/* A struct that this unit only declares is looked for in the others. */
static struct plim_type completed(struct plim_variables *variables, struct plim_type type)
{
    struct plim_type bare = peeled(type);
    if (!plim_type_is_known(bare) || !dwarf_hasattr(&bare.die, DW_AT_declaration))
        return plim_type_is_known(bare) ? type : unknown;
    return plim_variables_definition(variables, own_name(bare));
}

/* The first or the last child with this tag, as a type. */
static struct plim_type child_type(struct plim_type type, int tag, bool last)
{
    struct plim_type found = unknown;
    PLIM_DIE_EACH_CHILD(peeled(type).die, child) {
        if (dwarf_tag(&child) == tag && (last || !plim_type_is_known(found)))
            found = plim_type_of(child);
    }
    return found;
}

/* A standard container is a template whose last parameter is an allocator of its elements. */
static struct plim_type element_of(struct plim_type container)
{
    const struct plim_type allocator = child_type(container, DW_TAG_template_type_parameter, true);
    if (!plim_text_starts_with(bare_name(allocator), "allocator<"))
        return unknown;
    const struct plim_type element = child_type(allocator, DW_TAG_template_type_parameter, false);
    return plim_type_is_known(element)
               ? element
               : child_type(child_type(allocator, DW_TAG_inheritance, false),
                            DW_TAG_template_type_parameter, false);
}

/* One level of an object: the part that holds an offset, and the offset in that. */
struct part {
    struct plim_type type;
    uint64_t offset;
    const char *name; /* "" for a base class, or a member without a name */
};

static bool is_empty(struct plim_type type)
{
    return is_struct(type) && plim_type_size(type) <= 1;
}

/* The last member that starts at or before the offset, so that it may be a flexible array. */
static struct part member_at(struct plim_variables *variables, struct plim_type type,
                             uint64_t offset)
{
    struct part found = {unknown, UINT64_MAX, ""};
    PLIM_DIE_EACH_CHILD(peeled(type).die, child) {
        const int tag = dwarf_tag(&child);
        Dwarf_Attribute attribute;
        Dwarf_Word start = 0;
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
            dwarf_formudata(dwarf_attr(&child, DW_AT_data_member_location, &attribute), &start) !=
                0 ||
            start > offset || offset - start > found.offset)
            continue;
        const struct plim_type member = completed(variables, plim_type_of(child));
        if (!is_empty(member))
            found = (struct part){member, offset - start, own_name((struct plim_type){child})};
    }
    const uint64_t size = plim_type_size(found.type);
    const bool is_flexible = tag_of(found.type) == DW_TAG_array_type && size <= sizeof(uint64_t);
    return found.offset < size || is_flexible ? found : (struct part){unknown, 0, ""};
}

struct plim_member plim_type_member(struct plim_variables *variables, struct plim_type type,
                                    uint64_t offset)
{
    struct plim_member member = {0};
    struct plim_text name;
    FILE *out = plim_text_begin(&name);
    for (unsigned depth = 0; depth < NESTING_LIMIT; depth++) {
        if (tag_of(type) == DW_TAG_array_type) {
            type = completed(variables, plim_type_of(peeled(type).die));
            const uint64_t stride = plim_type_size(type);
            offset = stride > 0 ? offset % stride : offset;
            fputs("[]", out);
        } else if (plim_text_starts_with(bare_name(type), "__aligned_")) {
            /* libstdc++ keeps the value of a node, and of make_shared, in a buffer of bytes. */
            type = child_type(type, DW_TAG_template_type_parameter, false);
        } else if (is_struct(type)) {
            if (member.within == NULL && !is_reserved(bare_name(type)))
                member.within = bare_name(type);
            if (!plim_type_is_known(member.element))
                member.element = element_of(type);
            const struct part part = member_at(variables, type, offset);
            if (part.name[0] != '\0' && !is_reserved(part.name))
                fprintf(out, ".%s", part.name);
            type = part.type;
            offset = part.offset;
        } else {
            break;
        }
    }
    member.name = plim_text_end(&name);
    member.is_pointer = plim_type_is_pointer(type) && offset == 0;
    if (member.is_pointer)
        member.target = completed(variables, plim_type_of(peeled(type).die));
    return member;
}

/* What `pointer` points to, if that is a struct of the block's size class. */
static struct plim_type fitting(struct plim_variables *variables, struct plim_type pointer,
                                uint64_t block_size)
{
    if (!plim_type_is_pointer(pointer))
        return unknown;
    const struct plim_type target = completed(variables, plim_type_of(peeled(pointer).die));
    const uint64_t size = plim_type_size(target);
    const bool fits =
        size <= block_size && (block_size - size < QUANTUM || block_size - size < block_size / 5);
    return is_struct(target) && fits ? target : unknown;
}

static struct plim_type declared_on_line(struct plim_variables *variables, Dwarf_Die scope,
                                         uint32_t line, uint64_t block_size, unsigned depth)
{
    struct plim_type found = unknown;
    PLIM_DIE_EACH_CHILD(scope, child) {
        int declared = 0;
        if (plim_type_is_known(found))
            break;
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < NESTING_LIMIT)
            found = declared_on_line(variables, child, line, block_size, depth + 1);
        else if (dwarf_tag(&child) == DW_TAG_variable && dwarf_decl_line(&child, &declared) == 0 &&
                 (uint32_t)declared == line)
            found = fitting(variables, plim_type_of(child), block_size);
    }
    return found;
}

struct plim_type plim_type_allocated(struct plim_variables *variables, const uint64_t *addresses,
                                     size_t depth, uint64_t block_size)
{
    for (size_t i = 0; i < depth; i++) {
        struct plim_scope scopes[PLIM_INLINE_LIMIT];
        const size_t count = plim_variables_scopes(variables, addresses[i] - 1, scopes);
        for (const struct plim_scope *scope = scopes; scope < scopes + count; scope++) {
            const struct plim_type returned = plim_type_of(scope->function);
            struct plim_type type =
                declared_on_line(variables, scope->function, scope->line, block_size, 0);
            if (!plim_type_is_known(type))
                type = fitting(variables, returned, block_size);
            /* Only a function that returns `void *` allocates on behalf of its caller. */
            if (plim_type_is_known(type) || !plim_type_is_pointer(returned) ||
                plim_type_is_known(peeled(plim_type_of(peeled(returned).die))))
                return type;
        }
        if (count == 0)
            break;
    }
    return unknown;
}
