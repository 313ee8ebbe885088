#include "count/counting.h"

#include "count/profile.h"
#include "models/caches.h"
#include "models/predictor.h"

#include <string.h>
#include <sys/mman.h>

enum {
    /* A larger trace would leave the host's second-level cache, and a smaller take more faults. */
    TRACE_SIZE = 256 << 10,
    TRACE_ENTRIES = TRACE_SIZE / sizeof(uint64_t),
};

struct needs needs;

static bool models_last_level(void)
{
    return is_wanted(SIM_LAST_LEVEL_REFERENCES) || is_wanted(SIM_LAST_LEVEL_MISSES);
}

void counting_set_up(void)
{
    needs.fetches = is_wanted(SIM_L1I_MISSES) || models_last_level();
    needs.data = is_wanted(SIM_L1D_MISSES) || models_last_level();
    needs.accesses = needs.data || is_wanted(SIM_MEMORY_ACCESSES);
    /* A profile's trace shows where each branch went. */
    needs.branch_trace = is_wanted(SIM_BRANCH_MISSES) && !settings.wants_profile;
    needs.traces = needs.fetches || needs.data || needs.branch_trace || settings.wants_profile;
}

static void start_trace(struct counting *counting, enum trace trace)
{
    uint64_t start = page_above((uint64_t)pool_take(&counting->pool, TRACE_SIZE + 2 * PAGE));
    if (KERNEL(mprotect, start + TRACE_SIZE, PAGE, PROT_NONE))
        refuse("has more mappings than the simulator can add to; raise vm.max_map_count");
    counting->traces[trace] = counting->machine->cursors[trace] = (uint64_t *)start;
}

void counting_start(struct counting *counting, struct machine *machine)
{
    counting->machine = machine;
    if (needs.fetches || needs.data)
        counting->caches = caches_create(&counting->pool, &settings.geometry, models_last_level());
    if (is_wanted(SIM_BRANCH_MISSES))
        counting->predictor = predictor_create(&counting->pool);
    if (settings.wants_profile)
        counting->profile = profile_create(counting);
    if (counting->caches || counting->profile)
        start_trace(counting, TRACE_ACCESSES);
    if (needs.branch_trace)
        start_trace(counting, TRACE_BRANCHES);
}

static void replay_accesses(struct counting *counting, uint64_t *start, uint64_t *end)
{
    /* The caches write past the end, where the guard page or a block's first entry may be. */
    uint64_t last = end[-1];
    caches_replay(counting->caches, start, end - 1, &counting->counts);
    uint64_t rest[2] = {last};
    caches_replay(counting->caches, rest, rest + 1, &counting->counts);
}

static void replay(struct counting *counting, enum trace trace)
{
    uint64_t *start = counting->traces[trace];
    uint64_t *end = counting->machine->cursors[trace];
    if (start == end)
        return;
    if (trace == TRACE_BRANCHES)
        counting->counts.of[SIM_BRANCH_MISSES] += predictor_replay(counting->predictor, start, end);
    else if (counting->profile)
        profile_replay(counting->profile, start, end, counting->unrun_instructions);
    else
        replay_accesses(counting, start, end);
    counting->unrun_instructions = 0;
    counting->machine->cursors[trace] = start;
}

uint64_t *counting_make_room(struct counting *counting, uint64_t address)
{
    for (enum trace trace = 0; trace < TRACE_COUNT; trace++) {
        uint64_t *start = counting->traces[trace];
        if (!start || page_below(address) != (uint64_t)(start + TRACE_ENTRIES))
            continue;
        const uint64_t *unfinished = counting->machine->cursors[trace];
        replay(counting, trace);
        memcpy(start, unfinished, (size_t)(start + TRACE_ENTRIES - unfinished) * sizeof *start);
        return start;
    }
    return NULL;
}

static void add_counters(struct counting *counting)
{
    uint64_t blocks[COUNTER_KINDS] = {0};
    uint64_t sums[COUNTER_KINDS] = {0};
    for (size_t kind = 0; kind < (needs.accesses ? COUNTER_KINDS : COUNTER_ACCESSES); kind++) {
        /* The counter for N is in `blocks` for the last N turns. */
        for (size_t amount = SIM_BLOCK_LIMIT; amount-- > 0;) {
#pragma GCC unroll 8
            for (size_t copy = 0; copy < COUNTER_COPIES; copy++)
                blocks[kind] += counting->machine->counters[kind][amount][copy];
            sums[kind] += blocks[kind];
        }
    }
    const uint64_t totals[] = {[SIM_INSTRUCTIONS] =
                                   sums[COUNTER_BRANCHING] + sums[COUNTER_STRAIGHT],
                               [SIM_BRANCHES] = blocks[COUNTER_BRANCHING],
                               [SIM_MEMORY_ACCESSES] = sums[COUNTER_ACCESSES]};
    for (size_t event = 0; event < LENGTH_OF(totals); event++) {
        counting->counts.of[event] += totals[event] - counting->from_counters.of[event];
        counting->from_counters.of[event] = totals[event];
    }
}

void counting_settle(struct counting *counting)
{
    if (!counting->profile)
        add_counters(counting);
    replay(counting, TRACE_ACCESSES);
    replay(counting, TRACE_BRANCHES);
}

void counting_post(struct counting *counting, struct sim_entry *entry)
{
    counting_settle(counting);
    for (size_t event = 0; event < SIM_EVENT_COUNT; event++) {
        uint64_t added = counting->counts.of[event] - counting->posted.of[event];
        if (added)
            __atomic_fetch_add(&entry->counts.of[event], added, __ATOMIC_RELAXED);
    }
    counting->posted = counting->counts;
}

void counting_correct(struct counting *counting, const struct point *point)
{
    for (enum trace trace = 0; trace < TRACE_COUNT; trace++)
        counting->machine->cursors[trace] += point->entries[trace];
    if (counting->profile) {
        counting->unrun_instructions = (unsigned)-point->instructions;
        return;
    }
    counting->counts.of[SIM_INSTRUCTIONS] += (uint64_t)point->instructions;
    counting->counts.of[SIM_BRANCHES] += (uint64_t)point->branches;
    counting->counts.of[SIM_MEMORY_ACCESSES] += (uint64_t)point->accesses;
}

void counting_add_emulated(struct counting *counting, uint64_t address, unsigned length,
                           bool is_system_call)
{
    replay(counting, TRACE_ACCESSES);
    if (counting->profile) {
        profile_add_emulated(counting->profile, address, length, is_system_call);
        return;
    }
    counting->counts.of[SIM_INSTRUCTIONS]++;
    counting->counts.of[SIM_SYSTEM_CALLS] += is_system_call;
    if (needs.fetches) {
        uint64_t fetch[2] = {FETCH_BIT | data_entry(address, length)};
        caches_replay(counting->caches, fetch, fetch + 1, &counting->counts);
    }
}
