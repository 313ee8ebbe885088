/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What kind of x86-64 instruction some bytes are. VEX's form does not tell: it drops a branch
 * whose outcome it can work out, and turns a repeated string instruction into a loop.
 */
#ifndef VALGRIND_TOOL_DECODE_H
#define VALGRIND_TOOL_DECODE_H

#include <pub_tool_basics.h>

enum instruction_kind {
    INSTRUCTION_ORDINARY,
    INSTRUCTION_REPEATED,
    INSTRUCTION_TRAP, /* undefined on purpose */
    INSTRUCTION_CONDITIONAL_JUMP,
    INSTRUCTION_DIRECT_JUMP, /* or call */
    INSTRUCTION_INDIRECT_JUMP,
    INSTRUCTION_RETURN,
};

enum instruction_kind decode_instruction(const UChar *bytes);

static inline Bool is_branch(enum instruction_kind kind)
{
    return kind >= INSTRUCTION_CONDITIONAL_JUMP;
}

#endif
