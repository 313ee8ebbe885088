/* The blocks and mappings that the profiles of all threads refer to. Add to them with the lock. */
#ifndef SIM_COUNT_PROFILE_BLOCKS_H
#define SIM_COUNT_PROFILE_BLOCKS_H

#include "base/memory.h"
#include "engines/sim/profile_format.h"

/* How a block ends. */
enum block_flow {
    FLOW_STRAIGHT,
    FLOW_CONDITIONAL,
    FLOW_CALL,
    FLOW_INDIRECT_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_RETURN,
};

enum {
    BLOCK_INDEX_BITS = 24,
    /* A block's entry in a trace is its index, and in these bits its flow, if that needs work. */
    BLOCK_ENTRY_SHIFT = 3,
};

static inline bool flow_moves_stack(enum block_flow flow)
{
    return flow >= FLOW_CALL;
}

struct profiled_block {
    uint64_t end;
    uint32_t index, next_in_bucket;
    uint32_t call_site; /* a block of its last instruction alone, if that is a call */
    /*
     * A conditional jump back has a block of no instructions after it, which runs when the jump is
     * not taken. Each of the two has the other's index here.
     */
    uint32_t partner;
    uint8_t flow;
    bool jumps_back;
    /* In a trace: its own, the stack pointer if its flow moves the stack, and its accesses. */
    uint8_t entry_count;
    struct sim_block described;
};

extern struct area profile_blocks, profile_mappings;

static inline const struct profiled_block *profile_block_at(uint64_t index)
{
    return (const struct profiled_block *)profile_blocks.start + index;
}

static inline uint64_t profile_entry_of(const struct profiled_block *block)
{
    return block->index << BLOCK_ENTRY_SHIFT |
           (flow_moves_stack(block->flow) ? block->flow : FLOW_STRAIGHT);
}

static inline bool has_loop_exit(const struct profiled_block *block)
{
    return block->jumps_back && block->flow == FLOW_CONDITIONAL;
}

/* Gives the same for equal blocks. */
const struct profiled_block *profile_add_block(const struct sim_block *described,
                                               enum block_flow flow);
/* Gives the index of the mapping that holds the address now. */
uint32_t profile_add_mapping(uint64_t address);

#endif
