/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two first-level caches and a shared last level: set-associative, least recently used, allocating
 * on writes, with no prefetcher. An access that spans two lines misses at most once.
 */
#ifndef VALGRIND_TOOL_CACHES_H
#define VALGRIND_TOOL_CACHES_H

#include "engines/sim/table_format.h"

#include <pub_tool_basics.h>

/*
 * A traced access is its address, with these two top bytes. For the commonest access, a word of
 * data, both are zero, so the address alone is the entry.
 */
static inline UShort access_tag(UInt size, Bool is_fetch)
{
    return (UShort)((size ^ sizeof(UWord)) << 8 | (is_fetch ? 0x80U : 0));
}

void caches_create(const struct sim_geometry *geometry, Bool with_last_level);
/* Writes to `end` too. */
void caches_replay(const ULong *entries, ULong *end, struct sim_counts *counts);

#endif
