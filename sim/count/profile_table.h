/* One thread's counts by stack and block, in an open hash table, and its tree of stacks. */
#ifndef SIM_COUNT_PROFILE_TABLE_H
#define SIM_COUNT_PROFILE_TABLE_H

#include "count/profile_blocks.h"

/* What a cell holds. A model's event has its own number, and the instruction's in the bits above.
 */
enum cell_kind {
    CELL_EXECUTIONS,
    CELL_INNER_STACK, /* that a call from the block leads to */
    CELL_KIND_BITS = 3,
    CELL_DETAIL_BITS = 8,
};

_Static_assert((int)CELL_INNER_STACK < (int)SIM_BRANCH_MISSES &&
                   SIM_LAST_LEVEL_MISSES < 1 << CELL_KIND_BITS,
               "the models' events must fit among the kinds of cells");

struct cell {
    uint64_t key; /* 0 if it is free */
    uint64_t value;
};

struct stack_node {
    struct sim_stack described;
    uint32_t distinct_sites; /* on the way to it */
};

struct profile_table {
    struct cell *cells;
    size_t mask, used;
    struct stack_node *stacks;
    size_t stack_count, stack_room;
};

static inline uint64_t cell_key(uint32_t stack, uint64_t block, unsigned detail)
{
    return (stack + 1ULL) << 32 | (uint64_t)detail << BLOCK_INDEX_BITS | block;
}

static inline uint32_t stack_of_key(uint64_t key)
{
    return (uint32_t)(key >> 32) - 1;
}

static inline uint32_t block_of_key(uint64_t key)
{
    return key % (1U << BLOCK_INDEX_BITS);
}

static inline unsigned detail_of_key(uint64_t key)
{
    return (uint8_t)(key >> BLOCK_INDEX_BITS);
}

/* Neighbouring blocks of one stack get neighbouring cells, which the host's caches like. */
static inline size_t first_place_of(uint64_t key)
{
    /* A call site never runs as a block, so its inner stack takes that place. */
    if (detail_of_key(key) == CELL_INNER_STACK)
        key = cell_key(stack_of_key(key), block_of_key(key), CELL_EXECUTIONS);
    return ((key >> BLOCK_INDEX_BITS) * 0x9e3779b97f4a7c15 >> 32) + block_of_key(key);
}

void profile_table_create(struct profile_table *table);
void profile_table_free(struct profile_table *table);
/* Adds the cell if need be, which may move the others. */
struct cell *profile_table_search(struct profile_table *table, uint64_t key);

static inline struct cell *profile_table_cell(struct profile_table *table, uint64_t key)
{
    struct cell *cell = &table->cells[first_place_of(key) & table->mask];
    return __builtin_expect(cell->key == key, true) ? cell : profile_table_search(table, key);
}

uint32_t profile_table_add_stack(struct profile_table *table, uint32_t outer, uint32_t call_site);
/* Keeps the stacks. */
void profile_table_zero(struct profile_table *table);

#endif
