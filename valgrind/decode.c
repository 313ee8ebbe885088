/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opcodes are from the opcode maps in volume 2 of Intel's Software Developer's Manual. */
#include "decode.h"

static Bool is_between(UChar byte, UChar low, UChar high)
{
    return byte >= low && byte <= high;
}

static Bool is_repeat_prefix(UChar byte)
{
    return byte == 0xF2 || byte == 0xF3;
}

static Bool is_prefix(UChar byte)
{
    const Bool is_rex = is_between(byte, 0x40, 0x4F);
    const Bool is_old_segment = (byte & 0xE7) == 0x26;
    const Bool is_segment_or_size = is_between(byte, 0x64, 0x67);
    return is_rex || is_old_segment || is_segment_or_size || byte == 0xF0 || is_repeat_prefix(byte);
}

static enum instruction_kind decode_two_byte_opcode(UChar second)
{
    if (is_between(second, 0x80, 0x8F))
        return INSTRUCTION_CONDITIONAL_JUMP;
    const Bool is_undefined = second == 0x0B || second == 0xB9 || second == 0xFF;
    return is_undefined ? INSTRUCTION_TRAP : INSTRUCTION_ORDINARY;
}

enum instruction_kind decode_instruction(const UChar *bytes)
{
    Bool repeats = False;
    for (; is_prefix(*bytes); bytes++)
        repeats = repeats || is_repeat_prefix(*bytes);
    const UChar opcode = bytes[0];
    if (opcode == 0x0F)
        return decode_two_byte_opcode(bytes[1]);
    if (is_between(opcode, 0x70, 0x7F) || is_between(opcode, 0xE0, 0xE3))
        return INSTRUCTION_CONDITIONAL_JUMP;
    if (opcode == 0xE8 || opcode == 0xE9 || opcode == 0xEB)
        return INSTRUCTION_DIRECT_JUMP;
    if (opcode == 0xFF && is_between(bytes[1] >> 3 & 7, 2, 5))
        return INSTRUCTION_INDIRECT_JUMP;
    if (opcode == 0xC2 || opcode == 0xC3)
        return INSTRUCTION_RETURN;
    const Bool is_string = is_between(opcode, 0xA4, 0xA7) || is_between(opcode, 0xAA, 0xAF);
    return repeats && is_string ? INSTRUCTION_REPEATED : INSTRUCTION_ORDINARY;
}
