#include "symbols/inlines.h"

#include <dwarf.h>
#include <stdlib.h>

/* Gives NO_ITEM if it has no code. */
static uint32_t add_scope(struct unit_scopes *unit, struct arena *arena, Dwarf_Die *die,
                          uint32_t outer)
{
    uint32_t scope = (uint32_t)unit->scopes.count;
    size_t before = unit->ranges.count;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start != 0 && start < end) /* the linker moves code that it drops to 0 */
            VECTOR_PUSH(arena, &unit->ranges, (struct scope_range){start, end, scope, NO_ITEM});
    if (unit->ranges.count == before)
        return NO_ITEM;
    VECTOR_PUSH(arena, &unit->scopes, (struct code_scope){*die, outer, NO_ITEM, NO_ITEM});
    return scope;
}

/* Lambdas and nested functions can be defined inside a function that has no code of its own. */
static void add_children(struct unit_scopes *unit, struct arena *arena, Dwarf_Die *parent,
                         uint32_t scope, unsigned depth)
{
    Dwarf_Die die;
    if (depth == DEEPEST_INLINING || dwarf_child(parent, &die))
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration)) {
            add_children(unit, arena, &die, add_scope(unit, arena, &die, NO_ITEM), depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine && scope != NO_ITEM) {
            uint32_t inner = add_scope(unit, arena, &die, scope);
            add_children(unit, arena, &die, inner, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
                   tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                   tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            add_children(unit, arena, &die, scope, depth + 1);
        }
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* Of ranges that start together, the outer one has the earlier scope. */
static int by_start(const void *left_pointer, const void *right_pointer)
{
    const struct scope_range *left = left_pointer;
    const struct scope_range *right = right_pointer;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->scope > right->scope) - (left->scope < right->scope);
}

static uint32_t covering_range(const struct unit_scopes *unit, uint32_t range, uint64_t address)
{
    while (range != NO_ITEM && unit->ranges.items[range].end <= address)
        range = unit->ranges.items[range].enclosing;
    return range;
}

struct unit_scopes inlines_read(Dwarf_Die *unit, struct arena *arena)
{
    struct unit_scopes read = {0};
    add_children(&read, arena, unit, NO_ITEM, 0);
    if (read.ranges.items)
        qsort(read.ranges.items, read.ranges.count, sizeof *read.ranges.items, by_start);
    for (uint32_t i = 1; read.ranges.items && i < read.ranges.count; i++)
        read.ranges.items[i].enclosing = covering_range(&read, i - 1, read.ranges.items[i].start);
    return read;
}

uint32_t inlines_find(const struct unit_scopes *unit, uint64_t address)
{
    uint32_t low = 0;
    for (uint32_t high = (uint32_t)unit->ranges.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (unit->ranges.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    uint32_t range = covering_range(unit, low ? low - 1 : NO_ITEM, address);
    return range == NO_ITEM ? NO_ITEM : unit->ranges.items[range].scope;
}
