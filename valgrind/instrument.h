/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VALGRIND_TOOL_INSTRUMENT_H
#define VALGRIND_TOOL_INSTRUMENT_H

#include <pub_tool_tooliface.h>

/* Returns a copy of the block that also counts what it does. */
IRSB *instrument_block(const IRSB *original, const VexGuestLayout *layout);

/* Call on each instruction, whose statements begin at `start`, before VEX optimizes the block. */
void instrument_mark_load(IRSB *block, Int start);

#endif
