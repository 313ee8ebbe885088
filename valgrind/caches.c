/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "caches.h"

#include "last_level.h"

#include <pub_tool_libcbase.h>

#define FETCH_BIT (1ULL << 55)
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    SIZE_SHIFT = 56,
    TAG_VALUES = 256,
    WAY_BITS = 8,
    WAY_COUNT = 1 + 2 * SIM_MAX_FIRST_LEVEL_LINES,
    HINT_COUNT = SIM_MAX_FIRST_LEVEL_LINES,
    USUAL_LINE_BITS = 6,
    USUAL_WAYS = 8,
    UNROLLED = 4,
};

struct cache {
    SizeT first_way;
    ULong set_mask;
    UInt ways;
};

static struct cache caches[SIM_LAST_LEVEL];
static Bool has_last_level;
static UInt line_bits;
static ULong now = 1;

/*
 * Both first-level caches, after one way that never holds a line. A fetched line keeps FETCH_BIT,
 * so neither cache can match the other's.
 */
static ULong lines[WAY_COUNT];
static ULong last_uses[WAY_COUNT]; /* 0 while a way is empty */

/*
 * Where a line was last seen. A right guess makes a hit one comparison, with no search and no
 * branch that depends on the line's age.
 */
static UShort hints[HINT_COUNT];

/* Added to an entry, removes its size tag and gives the address of its last byte. */
static ULong to_last_byte[TAG_VALUES];

/* Returns where the next cache can start. */
static SizeT place_cache(const struct sim_geometry *geometry, enum sim_cache which, SizeT start)
{
    const struct cache_shape shape = geometry->caches[which];
    caches[which] = (struct cache){start, shape.sets - 1, shape.ways};
    return start + (SizeT)shape.sets * shape.ways;
}

void caches_create(const struct sim_geometry *geometry, Bool with_last_level)
{
    place_cache(geometry, SIM_L1D, place_cache(geometry, SIM_L1I, 1));
    has_last_level = with_last_level;
    if (has_last_level)
        last_level_create(geometry->caches[SIM_LAST_LEVEL]);
    line_bits = (UInt)VG_(log2)(geometry->line_size);
    for (ULong tag = 0; tag < TAG_VALUES; tag++)
        to_last_byte[tag] = (tag ^ sizeof(UWord)) - 1 - (tag << SIZE_SHIFT);
}

/*
 * Returns the way that holds the line, or else the one to evict. Which that will be cannot be
 * predicted, so choosing it takes no branch.
 */
static ALWAYS_INLINE UInt choose_way(ULong set, UInt ways, ULong line)
{
    ULong oldest = ~0ULL;
#pragma GCC unroll 8
    for (UInt way = 0; way < ways; way++) {
        if (UNLIKELY(lines[set + way] == line))
            return way;
        const ULong rank = last_uses[set + way] << WAY_BITS | way;
        oldest = rank < oldest ? rank : oldest;
    }
    return (UChar)oldest;
}

static ALWAYS_INLINE Bool misses(const struct cache *cache, ULong line, ULong time)
{
    UShort *hint = &hints[line % HINT_COUNT];
    ULong way = *hint;
    if (lines[way] != line) {
        const ULong set = cache->first_way + (line & cache->set_mask) * cache->ways;
        way = set + (cache->ways == USUAL_WAYS ? choose_way(set, USUAL_WAYS, line)
                                               : choose_way(set, cache->ways, line));
        *hint = (UShort)way;
    }
    const Bool missed = lines[way] != line;
    lines[way] = line;
    last_uses[way] = time;
    return missed;
}

static ALWAYS_INLINE void look_up(ULong entry, ULong time, struct sim_counts *counts)
{
    const Bool is_fetch = (entry & FETCH_BIT) != 0;
    const struct cache *cache = &caches[is_fetch ? SIM_L1I : SIM_L1D];
    const ULong first = (entry & ((1ULL << SIZE_SHIFT) - 1)) >> line_bits;
    const ULong last = (entry + to_last_byte[entry >> SIZE_SHIFT]) >> line_bits;
    Bool missed = misses(cache, first, time);
    if (last != first)
        missed |= misses(cache, last, time);
    counts->of[is_fetch ? SIM_L1I_MISSES : SIM_L1D_MISSES] += missed;
    if (missed && has_last_level)
        last_level_request(first & ~(FETCH_BIT >> line_bits), last != first, counts);
}

/*
 * Returns how many entries in a row are plain hits. The hint of the first byte's line is compared
 * with the last byte's line, so an access that spans two lines, which lie in different sets, is
 * never one.
 */
static ALWAYS_INLINE SizeT take_hits(const ULong *entries, ULong time, UInt bits)
{
    for (SizeT taken = 0;; taken += UNROLLED) {
#pragma GCC unroll 4
        for (SizeT i = taken; i != taken + UNROLLED; i++) {
            /* Reading the byte again is cheaper than shifting it out. */
            const UChar size_tag = ((const volatile UChar *)&entries[i])[SIZE_SHIFT / 8];
            const ULong guess = hints[(entries[i] >> bits) % HINT_COUNT];
            if (UNLIKELY(lines[guess] != (entries[i] + to_last_byte[size_tag]) >> bits))
                return i;
            last_uses[guess] = time + i;
        }
    }
}

static ALWAYS_INLINE void replay(const ULong *entries, SizeT count, UInt bits,
                                 struct sim_counts *counts)
{
    for (SizeT done = 0; (done += take_hits(entries + done, now + done, bits)) < count; done++)
        look_up(entries[done], now + done, counts);
    now += count;
}

void caches_replay(const ULong *entries, ULong *end, struct sim_counts *counts)
{
    *end = (1U << line_bits) - 1; /* spans two lines, and so ends the last hits */
    if (line_bits == USUAL_LINE_BITS) {
        replay(entries, (SizeT)(end - entries), USUAL_LINE_BITS, counts);
    } else {
        replay(entries, (SizeT)(end - entries), line_bits, counts);
    }
    last_level_serve(counts);
}
