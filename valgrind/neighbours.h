/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds accesses that need no place in the trace. Consecutive ones within a line's length of each
 * other, such as pushes, touch only the lines of the lowest and the highest.
 */
#ifndef VALGRIND_TOOL_NEIGHBOURS_H
#define VALGRIND_TOOL_NEIGHBOURS_H

#include <pub_tool_basics.h>

#include <libvex_ir.h>

struct place {
    IRTemp base;
    Long offset;
};

struct neighbours {
    struct place *places; /* what each of the block's temporaries holds */
    IRTemp base;          /* of the current group, which spans low to high */
    Long low, high;
    enum {
        GROUP_NONE,
        GROUP_OF_ONE,
        GROUP_RISING,
        GROUP_FALLING
    } group;
};

enum access_fate {
    ACCESS_IS_ADDED,
    ACCESS_REPLACES_LAST,
    ACCESS_IS_COVERED
};

/* The result lasts as long as the block's translation. */
struct neighbours neighbours_of_block(const IRSB *block);
enum access_fate neighbours_take(struct neighbours *neighbours, const IRExpr *address, Int size);

/* Call when anything else comes between two accesses. */
static inline void neighbours_break(struct neighbours *neighbours)
{
    neighbours->group = GROUP_NONE;
}

#endif
