/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A branch predictor: two-bit counters for conditional branches and last targets for indirect
 * ones, both chosen by the branch's address and the path to it. Returns are never mispredicted.
 */
#ifndef VALGRIND_TOOL_PREDICTOR_H
#define VALGRIND_TOOL_PREDICTOR_H

#include "engines/sim/table_format.h"

#include <pub_tool_basics.h>

/* A conditional branch's entry is small, so that generated code stores it in one instruction. */
static inline ULong conditional_entry(Addr branch, Bool is_taken)
{
    return (branch << 1 | is_taken) & 0x7FFFFFFF;
}

/* An indirect branch's entry is its target, with these two top bytes. */
static inline UShort indirect_tag(Addr branch)
{
    return (UShort)(branch | 0x8000);
}

void predictor_replay(const ULong *entry, const ULong *end, struct sim_counts *counts);

#endif
