/* The DWARF expressions of call frame information: signal frames, linkage stubs and functions that
 * realign their stack use them. */
#ifndef ENGINES_SAMPLER_EXPRESSION_H
#define ENGINES_SAMPLER_EXPRESSION_H

#include "engines/sampler/unwind.h"

struct expression_value {
    uint64_t number;
    bool is_address; /* of the value, rather than the value itself */
};

/* False for an operation that compilers do not use there, or a read outside the stack's copy. */
bool expression_evaluate(const Dwarf_Op *operations, size_t count, const struct unwind_state *state,
                         uint64_t cfa, struct expression_value *value);

#endif
