#include "count/profile_part.h"

#include "base/counts_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* Each array has room for all that it could need. Only the pages that get used take memory. */
struct draft {
    struct pool pool;
    struct sim_profile_part header;
    struct sim_block *blocks;
    struct sim_stack *stacks;
    struct sim_run *runs;
    struct sim_miss *misses;
    /* 1 more than the index in the part, by a block's own index, and by a cell's place. */
    uint32_t *block_numbers, *run_numbers;
};

static uint32_t number_of_block(struct draft *draft, uint32_t index)
{
    if (!draft->block_numbers[index]) {
        draft->blocks[draft->header.block_count++] = profile_block_at(index)->described;
        draft->block_numbers[index] = (uint32_t)draft->header.block_count;
    }
    return draft->block_numbers[index] - 1;
}

static void add_run(struct draft *draft, const struct cell *cell, struct sim_counts *totals)
{
    uint32_t number = number_of_block(draft, block_of_key(cell->key));
    draft->runs[draft->header.run_count++] =
        (struct sim_run){stack_of_key(cell->key), number, cell->value,
                         profile_block_at(block_of_key(cell->key))->jumps_back ? cell->value : 0};
    const struct sim_block *block = &draft->blocks[number];
    if (block->kind != SIM_BLOCK_REPETITION)
        totals->of[SIM_INSTRUCTIONS] += cell->value * block->instruction_count;
    totals->of[SIM_BRANCHES] += block->kind == SIM_BLOCK_BRANCH ? cell->value : 0;
    totals->of[SIM_SYSTEM_CALLS] += block->kind == SIM_BLOCK_SYSTEM_CALL ? cell->value : 0;
    for (size_t i = 0; is_wanted(SIM_MEMORY_ACCESSES) && i < block->instruction_count; i++)
        totals->of[SIM_MEMORY_ACCESSES] += cell->value * block->accesses[i];
}

static bool is_loop_exit(const struct cell *cell)
{
    return !profile_block_at(block_of_key(cell->key))->described.instruction_count;
}

static bool is_run(const struct cell *cell)
{
    return detail_of_key(cell->key) == CELL_EXECUTIONS && !is_loop_exit(cell);
}

static void add_detail(struct draft *draft, struct profile_table *table, const struct cell *cell,
                       struct sim_counts *totals)
{
    const struct profiled_block *block = profile_block_at(block_of_key(cell->key));
    uint64_t run_key =
        cell_key(stack_of_key(cell->key), is_loop_exit(cell) ? block->partner : block->index,
                 CELL_EXECUTIONS);
    uint32_t run = draft->run_numbers[profile_table_cell(table, run_key) - table->cells];
    unsigned detail = detail_of_key(cell->key);
    /* A block's outcome comes after it, so its run may have gone into the part before. */
    if (!run) {
        add_run(draft, &(struct cell){run_key, 0}, totals);
        run = (uint32_t)draft->header.run_count;
    }
    if (is_loop_exit(cell)) {
        uint64_t *jumps = &draft->runs[run - 1].jumps;
        *jumps -= cell->value < *jumps ? cell->value : *jumps;
        return;
    }
    uint16_t event = detail % (1U << CELL_KIND_BITS);
    draft->misses[draft->header.miss_count++] =
        (struct sim_miss){run - 1, (uint16_t)(detail >> CELL_KIND_BITS), event, cell->value};
    totals->of[event] += cell->value;
}

static void fill(struct draft *draft, struct profile_table *table, struct sim_counts *totals)
{
    size_t block_count = profile_blocks.used / sizeof(struct profiled_block);
    draft->blocks = POOL_NEW(&draft->pool, struct sim_block,
                             block_count < table->used ? block_count : table->used);
    draft->block_numbers = POOL_NEW(&draft->pool, uint32_t, block_count);
    draft->run_numbers = POOL_NEW(&draft->pool, uint32_t, table->mask + 1);
    draft->stacks = POOL_NEW(&draft->pool, struct sim_stack, table->stack_count);
    draft->runs = POOL_NEW(&draft->pool, struct sim_run, table->used);
    draft->misses = POOL_NEW(&draft->pool, struct sim_miss, table->used);
    draft->header.mapping_count = profile_mappings.used / sizeof(struct sim_mapping);
    draft->header.stack_count = table->stack_count;
    for (size_t i = 1; i < table->stack_count; i++) {
        draft->stacks[i] = table->stacks[i].described;
        draft->stacks[i].block = number_of_block(draft, draft->stacks[i].block);
    }
    for (size_t i = 0; i <= table->mask; i++) {
        if (table->cells[i].value && is_run(&table->cells[i])) {
            add_run(draft, &table->cells[i], totals);
            draft->run_numbers[i] = (uint32_t)draft->header.run_count;
        }
    }
    for (size_t i = 0; i <= table->mask; i++) {
        unsigned detail = detail_of_key(table->cells[i].key);
        if (table->cells[i].value && !is_run(&table->cells[i]) && detail != CELL_INNER_STACK)
            add_detail(draft, table, &table->cells[i], totals);
    }
}

static void read_name(int thread, char name[SIM_TASK_NAME_SIZE])
{
    char path[sizeof "/proc/self/task/-2147483648/comm"];
    snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
    long file = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (is_failure(file))
        return;
    long size = KERNEL(read, file, name, SIM_TASK_NAME_SIZE);
    if (size > 0)
        name[size - 1] = '\0';
    KERNEL(close, file);
}

static void write_all(int counts_file, const void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        long wrote = KERNEL(pwrite64, counts_file, (const char *)bytes + done, size - done,
                            SIM_PROFILE_OFFSET + offset + done);
        if (wrote <= 0)
            refuse("left the simulator no way to save its profile (error %ld); raise ulimit -f, or "
                   "profile a shorter run",
                   -wrote);
        done += (size_t)wrote;
    }
}

void profile_part_write(struct profile_table *table, int counts_file, int thread,
                        struct sim_counts *totals)
{
    struct draft draft = {.header = {.process = (int32_t)KERNEL(getpid), .thread = thread}};
    struct sim_profile_part *header = &draft.header;
    read_name(header->process, header->program_name);
    read_name(thread, header->thread_name);
    lock_take();
    fill(&draft, table, totals);
    lock_release();
    const struct {
        const void *start;
        size_t size;
    } arrays[] = {{profile_mappings.start, header->mapping_count * sizeof(struct sim_mapping)},
                  {draft.blocks, header->block_count * sizeof *draft.blocks},
                  {draft.stacks, header->stack_count * sizeof *draft.stacks},
                  {draft.runs, header->run_count * sizeof *draft.runs},
                  {draft.misses, header->miss_count * sizeof *draft.misses}};
    header->size = sizeof *header;
    for (size_t i = 0; i < LENGTH_OF(arrays); i++)
        header->size += arrays[i].size;
    if (header->run_count) {
        uint64_t start = atomic_fetch_add(&counts_header->profile_size, header->size);
        for (size_t i = 0, offset = start + sizeof *header; i < LENGTH_OF(arrays);
             offset += arrays[i++].size)
            write_all(counts_file, arrays[i].start, arrays[i].size, offset);
        write_all(counts_file, header, sizeof *header, start);
    }
    pool_free(&draft.pool);
    profile_table_zero(table);
}
