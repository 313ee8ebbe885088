/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "last_level.h"

#include <pub_tool_libcbase.h>
#include <pub_tool_mallocfree.h>

enum {
    QUEUE_SIZE = 64,
    HOST_LINE_SIZE = 64
};

struct request {
    ULong line;
    Bool with_next_line;
};

/*
 * Each set is in order of use, the latest first. 32 bits tell apart all the lines that share a set
 * in the addresses that Valgrind hands out, and 0 is an empty way.
 */
static UInt *tags;
static UInt ways, set_bits;

static struct request queue[QUEUE_SIZE];
static UInt waiting;

void last_level_create(struct cache_shape shape)
{
    const SizeT size = (SizeT)shape.sets * shape.ways * sizeof *tags;
    const Addr start = (Addr)VG_(calloc)("tally.tags", size + HOST_LINE_SIZE, 1);
    tags = (UInt *)(start + -start % HOST_LINE_SIZE);
    ways = shape.ways;
    set_bits = (UInt)VG_(log2)(shape.sets);
}

static UInt *set_of(ULong line)
{
    return &tags[(line & ((1ULL << set_bits) - 1)) * ways];
}

static Bool misses(ULong line)
{
    UInt *set = set_of(line);
    const UInt tag = ~(UInt)(line >> set_bits);
    UInt newer = tag;
    for (UInt way = 0; way < ways; way++) {
        const UInt displaced = set[way];
        set[way] = newer;
        if (displaced == tag)
            return False;
        newer = displaced;
    }
    return True;
}

void last_level_serve(struct sim_counts *counts)
{
    for (const struct request *request = queue; request < queue + waiting; request++) {
        const Bool missed = misses(request->line);
        const Bool missed_next = request->with_next_line && misses(request->line + 1);
        counts->of[SIM_LAST_LEVEL_MISSES] += missed || missed_next;
    }
    counts->of[SIM_LAST_LEVEL_REFERENCES] += waiting;
    waiting = 0;
}

void last_level_request(ULong line, Bool with_next_line, struct sim_counts *counts)
{
    if (waiting == QUEUE_SIZE)
        last_level_serve(counts);
    __builtin_prefetch(set_of(line), 1);
    queue[waiting++] = (struct request){line, with_next_line};
}
