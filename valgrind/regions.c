/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "regions.h"

#include "counting.h"
#include "ledger.h"
#include "region/simulator_request.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_wordfm.h>
#include <pub_tool_xarray.h>

struct markers {
    ULong by[SIMULATOR_ROUTE_COUNT];
};

struct open_region {
    struct ledger_entry *entry;
    struct sim_counts at_begin;
    struct markers markers_at_begin;
    Bool is_recursive; /* an outer call of the same region already counts this work */
};

struct thread_regions {
    WordFM *entry_of_name; /* NULL until the thread's first marker */
    XArray *open;          /* the innermost last */
    struct markers markers;
};

static struct thread_regions *threads;

/* What the library's calibration counted, for each route. */
static struct sim_counts empty_counts[SIMULATOR_ROUTE_COUNT], outer_counts[SIMULATOR_ROUTE_COUNT];

/* These stay out of the ledger. */
static struct ledger_entry empty_region = {.name = SIMULATOR_EMPTY_REGION};
static struct ledger_entry outer_region = {.name = SIMULATOR_OUTER_REGION};

static Word compare_names(UWord left, UWord right)
{
    return VG_(strncmp)((const HChar *)left, (const HChar *)right, LEDGER_NAME_SIZE - 1);
}

static void remember(struct thread_regions *regions, struct ledger_entry *entry)
{
    VG_(addToFM)(regions->entry_of_name, (UWord)entry->name, (UWord)entry);
}

static void start_thread(struct thread_regions *regions)
{
    regions->entry_of_name = VG_(newFM)(VG_(malloc), "tally.names", VG_(free), compare_names);
    regions->open = VG_(newXA)(VG_(malloc), "tally.open", VG_(free), sizeof(struct open_region));
    remember(regions, &empty_region);
    remember(regions, &outer_region);
}

static struct ledger_entry *entry_named(struct thread_regions *regions, const HChar *name)
{
    UWord found = 0;
    if (regions->entry_of_name == NULL)
        start_thread(regions);
    if (VG_(lookupFM)(regions->entry_of_name, NULL, &found, (UWord)name))
        return (struct ledger_entry *)found;
    struct ledger_entry *entry = ledger_claim(LEDGER_REGION, name);
    entry->region.thread = VG_(gettid)();
    remember(regions, entry);
    return entry;
}

static struct open_region *open_at(const struct thread_regions *regions, Word index)
{
    return VG_(indexXA)(regions->open, index);
}

/* The innermost open call of the region, or -1. */
static Word find_open(const struct thread_regions *regions, const struct ledger_entry *entry)
{
    Word index = VG_(sizeXA)(regions->open) - 1;
    while (index >= 0 && open_at(regions, index)->entry != entry)
        index--;
    return index;
}

static void begin(ThreadId thread, struct ledger_entry *entry, UWord route)
{
    struct thread_regions *regions = &threads[thread];
    regions->markers.by[route]++;
    const struct open_region call = {entry, *counts_of_thread(thread), regions->markers,
                                     find_open(regions, entry) >= 0};
    VG_(addToXA)(regions->open, &call);
    entry->region.begins++;
}

/* What a region's own two markers, and those inside it, added to it. Misses are not known. */
static ULong cost_of_markers(ThreadId thread, const struct open_region *call, UWord route,
                             Int event)
{
    if (event >= DIRECT_EVENT_COUNT)
        return 0;
    ULong twice_inside = 0;
    for (Int inner = 0; inner < SIMULATOR_ROUTE_COUNT; inner++) {
        const ULong pair = outer_counts[inner].of[event] - empty_counts[inner].of[event];
        twice_inside +=
            pair * (threads[thread].markers.by[inner] - call->markers_at_begin.by[inner]);
    }
    return empty_counts[route].of[event] + twice_inside / 2;
}

static void add_call(ThreadId thread, const struct open_region *call, UWord route)
{
    struct ledger_entry *entry = call->entry;
    for (Int event = 0; event < SIM_EVENT_COUNT; event++) {
        const ULong spent = counts_of_thread(thread)->of[event] - call->at_begin.of[event];
        if (entry == &empty_region || entry == &outer_region) {
            (entry == &empty_region ? empty_counts : outer_counts)[route].of[event] = spent;
        } else if (is_wanted((enum sim_event)event)) {
            const ULong cost = cost_of_markers(thread, call, route, event);
            const ULong net = spent > cost ? spent - cost : 0;
            entry->counts.of[event] += net;
            statistics_add(&entry->region.spread[event], (double)net);
        }
    }
}

static void end(ThreadId thread, struct ledger_entry *entry, UWord route)
{
    struct thread_regions *regions = &threads[thread];
    const Word index = find_open(regions, entry);
    if (index < 0) {
        entry->region.unmatched_ends++;
    } else {
        if (!open_at(regions, index)->is_recursive)
            add_call(thread, open_at(regions, index), route);
        entry->region.calls++;
        VG_(removeIndexXA)(regions->open, index);
    }
    regions->markers.by[route]++;
}

/* A name is the program's, or else one of the ledger's that a begin gave it. */
static Bool is_readable(Addr name)
{
    const NSegment *segment = VG_(am_find_nsegment)(name);
    return segment != NULL && segment->hasR;
}

Bool regions_take_request(ThreadId thread, UWord *words, UWord *answer)
{
    const UWord request = words[0];
    if (request != SIMULATOR_WANTS_REGIONS && request != SIMULATOR_BEGIN &&
        request != SIMULATOR_END)
        return False;
    *answer = request == SIMULATOR_WANTS_REGIONS && ledger->wants_regions;
    if (request == SIMULATOR_WANTS_REGIONS || !is_readable(words[1]))
        return True;
    struct ledger_entry *entry = entry_named(&threads[thread], (const HChar *)words[1]);
    (request == SIMULATOR_BEGIN ? begin : end)(thread, entry, words[2] % SIMULATOR_ROUTE_COUNT);
    *answer = (UWord)entry->name;
    return True;
}

/* Valgrind gives a thread's number to a later one. */
static void forget_thread(ThreadId thread)
{
    struct thread_regions *regions = &threads[thread];
    if (regions->entry_of_name == NULL)
        return;
    VG_(deleteFM)(regions->entry_of_name, NULL, NULL);
    VG_(deleteXA)(regions->open);
    regions->entry_of_name = NULL;
}

void regions_enter_forked_child(void)
{
    for (ThreadId thread = 0; thread < VG_N_THREADS; thread++)
        forget_thread(thread);
}

void regions_start(void)
{
    threads = VG_(calloc)("tally.regions", VG_N_THREADS, sizeof *threads);
    VG_(track_pre_thread_ll_exit)(forget_thread);
}
