/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "regions.h"

#include "counting.h"
#include "region/call_stack.h"
#include "region/name.h"
#include "region/simulator_request.h"
#include "table.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>
#include <pub_tool_wordfm.h>

struct markers {
    ULong by[SIMULATOR_ROUTE_COUNT];
};

/* As a call began: the thread's counts, and the region's totals. */
struct call_beginning {
    struct sim_counts counts, totals;
    struct statistics spread[SIM_EVENT_COUNT];
    struct markers markers;
};

struct simulated_region {
    HChar name[REGION_NAME_SIZE];
    struct sim_entry *entry; /* NULL in a forked child, until it is needed */
    struct call_stack calls;
    ULong parents_calls; /* were open at a fork, and end unseen in the child */
};

struct thread_regions {
    WordFM *region_of_name; /* NULL until the thread's first marker */
    struct markers markers;
};

static struct thread_regions *threads;

/* What the library's calibration counted, for each route. */
static struct sim_counts empty_counts[SIMULATOR_ROUTE_COUNT], outer_counts[SIMULATOR_ROUTE_COUNT];

/* These stay out of the table. */
static struct sim_entry empty_region = {.name = SIMULATOR_EMPTY_REGION};
static struct sim_entry outer_region = {.name = SIMULATOR_OUTER_REGION};

static Word compare_names(UWord left, UWord right)
{
    return VG_(strcmp)((const HChar *)left, (const HChar *)right);
}

static struct sim_entry *new_entry(const HChar *name)
{
    if (VG_(strcmp)(name, SIMULATOR_EMPTY_REGION) == 0)
        return &empty_region;
    if (VG_(strcmp)(name, SIMULATOR_OUTER_REGION) == 0)
        return &outer_region;
    struct sim_entry *entry = table_claim(TABLE_REGION, name);
    entry->region.thread = VG_(gettid)();
    return entry;
}

static struct simulated_region *region_named(struct thread_regions *regions, const HChar *name)
{
    HChar shortened[REGION_NAME_SIZE];
    if (VG_(strlen)(name) > REGION_LONGEST_NAME)
        name = region_name_shorten(name, shortened);
    if (regions->region_of_name == NULL)
        regions->region_of_name = VG_(newFM)(VG_(malloc), "tally.names", VG_(free), compare_names);
    UWord found = 0;
    VG_(lookupFM)(regions->region_of_name, NULL, &found, (UWord)name);
    struct simulated_region *region = (struct simulated_region *)found;
    if (region == NULL) {
        region = VG_(calloc)("tally.region", 1, sizeof *region);
        VG_(strcpy)(region->name, name);
        VG_(addToFM)(regions->region_of_name, (UWord)region->name, (UWord)region);
    }
    if (region->entry == NULL)
        region->entry = new_entry(name);
    return region;
}

static struct call_beginning *push(struct call_stack *stack, UWord frame)
{
    if (stack->depth == CALL_STACK_LIMIT)
        call_stack_compact(stack);
    if (stack->depth == stack->capacity) {
        stack->calls =
            VG_(realloc)("tally.calls", stack->calls, ++stack->capacity * sizeof *stack->calls);
        stack->calls[stack->depth].start = VG_(malloc)("tally.call", sizeof(struct call_beginning));
    }
    struct open_call *call = &stack->calls[stack->depth++];
    *call = (struct open_call){frame, 1, call->start};
    return call->start;
}

static void begin(ThreadId thread, struct simulated_region *region, UWord route, UWord frame)
{
    struct call_beginning *call = push(&region->calls, frame);
    threads[thread].markers.by[route]++;
    call->counts = *counts_of_thread(thread);
    call->markers = threads[thread].markers;
    call->totals = region->entry->counts;
    VG_(memcpy)(call->spread, region->entry->region.spread, sizeof call->spread);
    region->entry->region.begins++;
}

/* What a region's own two markers, and those inside it, added to it. Misses are not known. */
static ULong cost_of_markers(ThreadId thread, const struct call_beginning *call, UWord route,
                             Int event)
{
    if (event >= DIRECT_EVENT_COUNT)
        return 0;
    ULong twice_inside = 0;
    for (Int inner = 0; inner < SIMULATOR_ROUTE_COUNT; inner++) {
        const ULong pair = outer_counts[inner].of[event] - empty_counts[inner].of[event];
        twice_inside += pair * (threads[thread].markers.by[inner] - call->markers.by[inner]);
    }
    return empty_counts[route].of[event] + twice_inside / 2;
}

static void add_call(ThreadId thread, struct sim_entry *entry, const struct call_beginning *call,
                     UWord route)
{
    for (Int event = 0; event < SIM_EVENT_COUNT; event++) {
        const ULong spent = counts_of_thread(thread)->of[event] - call->counts.of[event];
        if (entry == &empty_region || entry == &outer_region) {
            (entry == &empty_region ? empty_counts : outer_counts)[route].of[event] = spent;
        } else if (is_wanted((enum sim_event)event)) {
            const ULong cost = cost_of_markers(thread, call, route, event);
            const ULong net = spent > cost ? spent - cost : 0;
            entry->counts.of[event] = call->totals.of[event] + net;
            entry->region.spread[event] = call->spread[event];
            statistics_add(&entry->region.spread[event], (double)net);
        }
    }
}

static void end(ThreadId thread, struct simulated_region *region, UWord route, UWord frame)
{
    if (region->calls.depth) {
        add_call(thread, region->entry, call_stack_end(&region->calls, frame), route);
        region->entry->region.calls++;
    } else if (region->parents_calls) {
        region->parents_calls--;
    } else {
        region->entry->region.unmatched_ends++;
    }
    threads[thread].markers.by[route]++;
}

/* A name is the program's, or else one of the table's that a begin gave it. */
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
    *answer = request == SIMULATOR_WANTS_REGIONS && table->wants_regions;
    if (request == SIMULATOR_WANTS_REGIONS || !is_readable(words[1]))
        return True;
    struct simulated_region *region = region_named(&threads[thread], (const HChar *)words[1]);
    (request == SIMULATOR_BEGIN ? begin : end)(thread, region, words[2] % SIMULATOR_ROUTE_COUNT,
                                               words[3]);
    *answer = (UWord)region->entry->name;
    return True;
}

static void free_region(UWord word)
{
    struct simulated_region *region = (struct simulated_region *)word;
    for (SizeT i = 0; i < region->calls.capacity; i++)
        VG_(free)(region->calls.calls[i].start);
    if (region->calls.calls != NULL)
        VG_(free)(region->calls.calls);
    VG_(free)(region);
}

/* Valgrind gives a thread's number to a later one. */
static void forget_thread(ThreadId thread)
{
    if (threads[thread].region_of_name != NULL)
        VG_(deleteFM)(threads[thread].region_of_name, NULL, free_region);
    threads[thread].region_of_name = NULL;
}

static void leave_calls_to_parent(WordFM *region_of_name)
{
    VG_(initIterFM)(region_of_name);
    for (UWord word = 0; VG_(nextIterFM)(region_of_name, NULL, &word);) {
        struct simulated_region *region = (struct simulated_region *)word;
        region->parents_calls += call_stack_count(&region->calls);
        region->calls.depth = 0;
        region->entry = NULL;
    }
    VG_(doneIterFM)(region_of_name);
}

void regions_enter_forked_child(void)
{
    for (ThreadId thread = 0; thread < VG_N_THREADS; thread++) {
        if (thread != VG_(get_running_tid)())
            forget_thread(thread);
        else if (threads[thread].region_of_name != NULL)
            leave_calls_to_parent(threads[thread].region_of_name);
    }
}

void regions_start(void)
{
    threads = VG_(calloc)("tally.regions", VG_N_THREADS, sizeof *threads);
    VG_(track_pre_thread_ll_exit)(forget_thread);
}
