#include "count/profile_table.h"

#include <string.h>

enum {
    FIRST_CELLS = 1 << 12,
    FIRST_STACKS = 1 << 10,
};

void profile_table_create(struct profile_table *table)
{
    *table = (struct profile_table){.cells = memory_map(FIRST_CELLS * sizeof *table->cells),
                                    .mask = FIRST_CELLS - 1,
                                    .stacks = memory_map(FIRST_STACKS * sizeof *table->stacks),
                                    .stack_count = 1,
                                    .stack_room = FIRST_STACKS};
}

void profile_table_free(struct profile_table *table)
{
    memory_unmap(table->cells, (table->mask + 1) * sizeof *table->cells);
    memory_unmap(table->stacks, table->stack_room * sizeof *table->stacks);
}

/* Cells fill in runs, so a search takes long steps. */
static struct cell *place_for(const struct profile_table *table, uint64_t key)
{
    size_t step = (key >> BLOCK_INDEX_BITS) * 0xd6e8feb86659fd93 >> 32 | 1;
    for (size_t place = first_place_of(key);; place += step) {
        struct cell *cell = &table->cells[place & table->mask];
        if (cell->key == key || !cell->key)
            return cell;
    }
}

static void grow(struct profile_table *table)
{
    struct cell *old = table->cells;
    size_t count = table->mask + 1;
    table->cells = memory_map(2 * count * sizeof *old);
    table->mask = 2 * count - 1;
    for (size_t i = 0; i < count; i++)
        if (old[i].key)
            *place_for(table, old[i].key) = old[i];
    memory_unmap(old, count * sizeof *old);
}

struct cell *profile_table_search(struct profile_table *table, uint64_t key)
{
    struct cell *cell = place_for(table, key);
    if (cell->key)
        return cell;
    if (++table->used > table->mask / 4) {
        grow(table);
        cell = place_for(table, key);
    }
    cell->key = key;
    return cell;
}

/* A recursion goes back to an earlier stack if the calls since then have brought no new site. */
uint32_t profile_table_add_stack(struct profile_table *table, uint32_t outer, uint32_t call_site)
{
    uint32_t distinct_sites = table->stacks[outer].distinct_sites;
    uint32_t same = outer;
    while (same && table->stacks[same].described.block != call_site)
        same = table->stacks[same].described.parent;
    if (same && table->stacks[same].distinct_sites == distinct_sites)
        return same;
    if (table->stack_count == table->stack_room) {
        size_t size = table->stack_room * sizeof *table->stacks;
        struct stack_node *stacks = memcpy(memory_map(2 * size), table->stacks, size);
        memory_unmap(table->stacks, size);
        table->stacks = stacks;
        table->stack_room *= 2;
    }
    table->stacks[table->stack_count] =
        (struct stack_node){{outer, call_site}, distinct_sites + !same};
    return (uint32_t)table->stack_count++;
}

void profile_table_zero(struct profile_table *table)
{
    for (struct cell *cell = table->cells; cell <= table->cells + table->mask; cell++)
        if (cell->value && detail_of_key(cell->key) != CELL_INNER_STACK)
            cell->value = 0;
}
