/* The functions of a compilation unit, and those that the compiler inlined into them. */
#ifndef SYMBOLS_INLINES_H
#define SYMBOLS_INLINES_H

#include "profile/profile.h"

#include <elfutils/libdw.h>

/* A function's code, or one inlined copy of it. */
struct code_scope {
    Dwarf_Die die;
    uint32_t outer; /* the scope that it was inlined into, or NO_ITEM */
    /* For the caller; NO_ITEM at first. */
    uint32_t function, call_location;
};

struct scope_range {
    uint64_t start, end;
    uint32_t scope;
    uint32_t enclosing; /* a range, or NO_ITEM */
};

struct unit_scopes {
    VECTOR(struct code_scope) scopes;
    VECTOR(struct scope_range) ranges; /* sorted */
};

/* Goes through the unit once, where elfutils would search it for each address. */
struct unit_scopes inlines_read(Dwarf_Die *unit, struct arena *arena);
/* The innermost scope at the address, or NO_ITEM. */
uint32_t inlines_find(const struct unit_scopes *unit, uint64_t address);

#endif
