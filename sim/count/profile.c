#include "count/profile.h"

#include "linux/address_space.h"
#include "models/caches.h"
#include "models/predictor.h"

#include <string.h>

enum {
    FIRST_FRAMES = 256
};

struct frame {
    uint64_t return_address;
    uint64_t place; /* of that address, on the guest's stack */
    uint32_t outer_stack;
};

struct thread_profile {
    struct counting *counting;
    struct profile_table table;
    uint32_t stack;
    struct frame *frames;
    size_t depth, room;
    /* The last block, until the next shows where it went. */
    const struct profiled_block *leaving;
    uint64_t stack_pointer; /* before its last instruction */
};

struct thread_profile *profile_create(struct counting *counting)
{
    struct thread_profile *profile = POOL_NEW(&counting->pool, struct thread_profile, 1);
    profile->counting = counting;
    profile_table_create(&profile->table);
    return profile;
}

void profile_free(struct thread_profile *profile)
{
    profile_table_free(&profile->table);
}

struct profile_table *profile_table_of(struct thread_profile *profile)
{
    return &profile->table;
}

static inline struct cell *cell_of(struct thread_profile *profile, uint64_t block, unsigned detail)
{
    return profile_table_cell(&profile->table, cell_key(profile->stack, block, detail));
}

static void add_events(struct thread_profile *profile, const struct profiled_block *block,
                       unsigned instruction, unsigned events)
{
    for (; events; events &= events - 1)
        cell_of(profile, block->index,
                instruction << CELL_KIND_BITS | (unsigned)__builtin_ctz(events))
            ->value++;
}

static inline void push_frame(struct thread_profile *profile, uint64_t return_address,
                              uint64_t place)
{
    if (profile->depth == profile->room) {
        profile->room = profile->room ? 2 * profile->room : FIRST_FRAMES;
        struct frame *frames = POOL_NEW(&profile->counting->pool, struct frame, profile->room);
        for (size_t i = 0; i < profile->depth; i++)
            frames[i] = profile->frames[i];
        profile->frames = frames;
    }
    profile->frames[profile->depth++] = (struct frame){return_address, place, profile->stack};
}

/* Calls that longjmp or an exception has left show by their places on the stack. */
static inline void drop_frames_below(struct thread_profile *profile, uint64_t stack_pointer)
{
    while (profile->depth && profile->frames[profile->depth - 1].place < stack_pointer)
        profile->stack = profile->frames[--profile->depth].outer_stack;
}

static inline void enter_call(struct thread_profile *profile, const struct profiled_block *block,
                              uint64_t stack_pointer)
{
    drop_frames_below(profile, stack_pointer);
    push_frame(profile, block->end, stack_pointer - sizeof(uint64_t));
    struct cell *inner = cell_of(profile, block->call_site, CELL_INNER_STACK);
    if (!inner->value)
        inner->value = profile_table_add_stack(&profile->table, profile->stack, block->call_site);
    profile->stack = (uint32_t)inner->value;
}

static void predict(struct thread_profile *profile, const struct profiled_block *block,
                    uint64_t target)
{
    if (block->flow != FLOW_CONDITIONAL && block->flow != FLOW_INDIRECT_CALL &&
        block->flow != FLOW_INDIRECT_JUMP)
        return;
    unsigned last = block->described.instruction_count - 1U;
    uint64_t branch = block->end - block->described.lengths[last];
    uint64_t entry = block->flow == FLOW_CONDITIONAL
                         ? conditional_entry(branch, target != block->end)
                         : (uint64_t)indirect_tag(branch) << INDIRECT_TAG_SHIFT | target;
    if (predictor_replay(profile->counting->predictor, &entry, &entry + 1))
        add_events(profile, block, last, 1U << SIM_BRANCH_MISSES);
}

static inline __attribute__((always_inline)) void follow(struct thread_profile *profile,
                                                         const struct profiled_block *block,
                                                         enum block_flow flow,
                                                         uint64_t stack_pointer, uint64_t target)
{
    if (flow == FLOW_RETURN) {
        if (profile->depth && profile->frames[profile->depth - 1].return_address == target)
            profile->stack = profile->frames[--profile->depth].outer_stack;
        else
            drop_frames_below(profile, stack_pointer + 1);
    } else if (flow == FLOW_INDIRECT_JUMP) {
        drop_frames_below(profile, stack_pointer);
    } else if (flow_moves_stack(flow)) {
        enter_call(profile, block, stack_pointer);
    }
}

static void arrive(struct thread_profile *profile, uint64_t address)
{
    if (!profile->leaving)
        return;
    if (profile->counting->predictor)
        predict(profile, profile->leaving, address);
    follow(profile, profile->leaving, profile->leaving->flow, profile->stack_pointer, address);
    profile->leaving = NULL;
}

static void run_caches(struct thread_profile *profile, const struct profiled_block *block,
                       const uint64_t *access)
{
    struct caches *caches = profile->counting->caches;
    const struct sim_block *described = &block->described;
    uint64_t address = described->address;
    uint64_t fetched_line = 0;
    for (unsigned i = 0; i < described->instruction_count; address += described->lengths[i++]) {
        uint64_t fetch = needs.fetches ? next_fetch(&fetched_line, address, described->lengths[i],
                                                    settings.geometry.line_size)
                                       : 0;
        if (fetch)
            add_events(profile, block, i, caches_access(caches, fetch));
        for (unsigned left = needs.data ? described->accesses[i] : 0; left; left--)
            add_events(profile, block, i, caches_access(caches, *access++));
    }
}

static void run_block(struct thread_profile *profile, const struct profiled_block *block,
                      const uint64_t *accesses)
{
    cell_of(profile, block->index, CELL_EXECUTIONS)->value++;
    if (profile->counting->caches)
        run_caches(profile, block, accesses);
}

static const struct profiled_block *start_of(const struct profiled_block *block, unsigned count)
{
    struct sim_block start = {.address = block->described.address,
                              .mapping = block->described.mapping,
                              .instruction_count = (uint16_t)count};
    memcpy(start.lengths, block->described.lengths, count);
    memcpy(start.accesses, block->described.accesses, count);
    lock_take();
    block = profile_add_block(&start, FLOW_STRAIGHT);
    lock_release();
    return block;
}

/* With no model, most blocks need only a count. Leaves at least the last block. */
static const uint64_t *count_blocks(struct thread_profile *profile, const uint64_t *entry,
                                    const uint64_t *end)
{
    while (entry + 2 < end) {
        /* Until the stack changes, a block's cell is a sum away. */
        struct cell *cells = profile->table.cells;
        size_t mask = profile->table.mask;
        uint64_t first_key = cell_key(profile->stack, 0, CELL_EXECUTIONS);
        size_t first_place = first_place_of(first_key);
        uint64_t index = 0;
        enum block_flow flow = FLOW_STRAIGHT;
        for (bool is_found = true; is_found && flow == FLOW_STRAIGHT && entry + 2 < end; entry++) {
            index = *entry >> BLOCK_ENTRY_SHIFT;
            flow = *entry % (1U << BLOCK_ENTRY_SHIFT);
            struct cell *cell = &cells[(first_place + index) & mask];
            is_found = cell->key == first_key + index;
            if (__builtin_expect(!is_found, false))
                cell = profile_table_search(&profile->table, first_key + index);
            cell->value++;
        }
        if (flow == FLOW_STRAIGHT)
            continue;
        uint64_t stack_pointer = flow_moves_stack(flow) ? *entry++ : 0;
        follow(profile, profile_block_at(index), flow, stack_pointer,
               profile_block_at(*entry >> BLOCK_ENTRY_SHIFT)->described.address);
    }
    return entry;
}

void profile_replay(struct thread_profile *profile, const uint64_t *entry, const uint64_t *end,
                    unsigned unrun_instructions)
{
    arrive(profile, profile_block_at(*entry >> BLOCK_ENTRY_SHIFT)->described.address);
    if (!profile->counting->caches && !profile->counting->predictor)
        entry = count_blocks(profile, entry, end);
    while (entry < end) {
        const struct profiled_block *block = profile_block_at(*entry >> BLOCK_ENTRY_SHIFT);
        const uint64_t *accesses = entry + 1 + flow_moves_stack(block->flow);
        arrive(profile, block->described.address);
        if (unrun_instructions && entry + block->entry_count == end) {
            unsigned count = block->described.instruction_count - unrun_instructions;
            if (count)
                run_block(profile, start_of(block, count), accesses);
            return;
        }
        run_block(profile, block, accesses);
        profile->leaving = block;
        profile->stack_pointer = accesses[-1];
        entry += block->entry_count;
    }
}

void profile_add_emulated(struct thread_profile *profile, uint64_t address, unsigned length,
                          bool is_system_call)
{
    arrive(profile, address);
    struct code_range range = {0};
    lock_take();
    address_space_find_code(address, &range);
    const struct profiled_block *block = profile_add_block(
        &(struct sim_block){.address = address,
                            .mapping = range.mapping,
                            .kind = is_system_call ? SIM_BLOCK_SYSTEM_CALL : SIM_BLOCK_PLAIN,
                            .instruction_count = 1,
                            .lengths = {(uint8_t)length}},
        FLOW_STRAIGHT);
    lock_release();
    const uint64_t no_access = 0;
    run_block(profile, block, &no_access);
}

void profile_enter_handler(struct thread_profile *profile, uint64_t address,
                           uint64_t return_address, uint64_t stack_pointer)
{
    arrive(profile, address);
    push_frame(profile, return_address, stack_pointer);
}
