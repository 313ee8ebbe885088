// SPDX-License-Identifier: GPL-2.0-or-later
#include "caches.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_mallocfree.h>

#define FETCH_BIT (1ULL << 55)
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    SIZE_SHIFT = 56,
    TAG_VALUES = 256,
    WAY_BITS = 8,
    MAX_FIRST_LEVEL_WAYS = 1 << 16,
    HINT_COUNT = 1 << 16,
    LAST_LEVEL_HINT_COUNT = 1 << 20,
    USUAL_LINE_BITS = 6,
    USUAL_WAYS = 8,
};

struct cache {
    ULong *lines;
    ULong *last_uses; // 0 while a way is empty
    ULong set_mask;
    UInt ways;
};

static struct cache caches[SIM_CACHE_COUNT];
static UInt line_bits;
static ULong now;

// Both first-level caches, after one way that never holds a line. A fetched line keeps FETCH_BIT,
// so neither cache can match the other's.
static ULong first_level_lines[MAX_FIRST_LEVEL_WAYS];
static ULong first_level_uses[MAX_FIRST_LEVEL_WAYS];

// Where a line was last seen. A right guess makes a hit one comparison, with no search and no
// branch that depends on the line's age.
static UShort first_level_hints[HINT_COUNT];
static UChar last_level_hints[LAST_LEVEL_HINT_COUNT];

// Added to an entry, removes its size tag and gives the address of its last byte.
static ULong to_last_byte[TAG_VALUES];

static SizeT count_lines(const struct sim_geometry *geometry, enum sim_cache which)
{
    return (SizeT)geometry->caches[which].sets * geometry->caches[which].ways;
}

static void place_cache(const struct sim_geometry *geometry, enum sim_cache which, ULong *lines,
                        ULong *last_uses)
{
    caches[which].lines = lines;
    caches[which].last_uses = last_uses;
    caches[which].set_mask = geometry->caches[which].sets - 1;
    caches[which].ways = geometry->caches[which].ways;
}

void caches_create(const struct sim_geometry *geometry, Bool with_last_level)
{
    const SizeT data_start = 1 + count_lines(geometry, SIM_L1I);
    place_cache(geometry, SIM_L1I, first_level_lines + 1, first_level_uses + 1);
    place_cache(geometry, SIM_L1D, first_level_lines + data_start, first_level_uses + data_start);
    if (with_last_level) {
        const SizeT count = count_lines(geometry, SIM_LAST_LEVEL);
        ULong *zeroes = VG_(calloc)("tally.last_level", 2 * count, sizeof *zeroes);
        place_cache(geometry, SIM_LAST_LEVEL, zeroes, zeroes + count);
    }
    line_bits = (UInt)VG_(log2)(geometry->line_size);
    for (ULong tag = 0; tag < TAG_VALUES; tag++) {
        to_last_byte[tag] = (tag ^ sizeof(UWord)) - 1 - (tag << SIZE_SHIFT);
    }
}

// Returns the way that holds the line, or else the one to evict. Which that will be cannot be
// predicted, so choosing it takes no branch.
static ALWAYS_INLINE UInt choose_way(const struct cache *cache, ULong set, UInt ways, ULong line)
{
    ULong oldest = ~0ULL;
#pragma GCC unroll 8
    for (UInt way = 0; way < ways; way++) {
        if (UNLIKELY(cache->lines[set + way] == line)) {
            return way;
        }
        const ULong rank = cache->last_uses[set + way] << WAY_BITS | way;
        oldest = rank < oldest ? rank : oldest;
    }
    return (UChar)oldest;
}

static ALWAYS_INLINE Bool use_way(const struct cache *cache, ULong way, ULong line)
{
    const Bool missed = cache->lines[way] != line;
    cache->lines[way] = line;
    cache->last_uses[way] = ++now;
    return missed;
}

static ALWAYS_INLINE Bool misses_first_level(const struct cache *cache, ULong line)
{
    UShort *hint = &first_level_hints[line % HINT_COUNT];
    if (first_level_lines[*hint] == line) {
        first_level_uses[*hint] = ++now;
        return False;
    }
    const ULong set = (line & cache->set_mask) * cache->ways;
    const ULong way = set + (cache->ways == USUAL_WAYS ? choose_way(cache, set, USUAL_WAYS, line)
                                                       : choose_way(cache, set, cache->ways, line));
    *hint = (UShort)(cache->lines + way - first_level_lines);
    return use_way(cache, way, line);
}

static ALWAYS_INLINE Bool misses_last_level(ULong first_level_line)
{
    const struct cache *cache = &caches[SIM_LAST_LEVEL];
    const ULong line = first_level_line & ~(FETCH_BIT >> line_bits);
    const ULong set = (line & cache->set_mask) * cache->ways;
    UChar *hint = &last_level_hints[line % LAST_LEVEL_HINT_COUNT];
    if (cache->lines[set + *hint] != line) {
        *hint = (UChar)choose_way(cache, set, cache->ways, line);
    }
    return use_way(cache, set + *hint, line);
}

static __attribute__((noinline)) void look_up(ULong entry, struct sim_counts *counts)
{
    const Bool is_fetch = (entry & FETCH_BIT) != 0;
    const struct cache *cache = &caches[is_fetch ? SIM_L1I : SIM_L1D];
    const ULong first = (entry & ((1ULL << SIZE_SHIFT) - 1)) >> line_bits;
    const ULong last = (entry + to_last_byte[entry >> SIZE_SHIFT]) >> line_bits;
    Bool missed = False;
    for (ULong line = first; line <= last; line++) {
        missed |= misses_first_level(cache, line);
    }
    counts->of[is_fetch ? SIM_L1I_MISSES : SIM_L1D_MISSES] += missed;
    if (missed && caches[SIM_LAST_LEVEL].lines != NULL) {
        missed = False;
        for (ULong line = first; line <= last; line++) {
            missed |= misses_last_level(line);
        }
        counts->of[SIM_LAST_LEVEL_REFERENCES]++;
        counts->of[SIM_LAST_LEVEL_MISSES] += missed;
    }
}

// The hint of the first byte's line is compared with the last byte's line. An access that spans
// two lines, which lie in different sets, therefore never passes for a plain hit.
static ALWAYS_INLINE void replay(const ULong *entry, const ULong *end, UInt bits,
                                 struct sim_counts *counts)
{
    ULong time = now;
#pragma GCC unroll 4
    for (; entry < end; entry++) {
        const ULong access = *entry;
        const UShort guess = first_level_hints[(access >> bits) % HINT_COUNT];
        const ULong last_line = (access + to_last_byte[access >> SIZE_SHIFT]) >> bits;
        if (LIKELY(first_level_lines[guess] == last_line)) {
            first_level_uses[guess] = ++time;
        } else {
            now = time;
            look_up(access, counts);
            time = now;
        }
    }
    now = time;
}

void caches_replay(const ULong *entry, const ULong *end, struct sim_counts *counts)
{
    if (line_bits == USUAL_LINE_BITS) {
        replay(entry, end, USUAL_LINE_BITS, counts);
    } else {
        replay(entry, end, line_bits, counts);
    }
}
