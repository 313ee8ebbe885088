#include "count/profile_blocks.h"

#include "count/counting.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    BUCKET_COUNT = 1 << 16,
    LINE_ROOM = 2 * PAGE,
};

struct area profile_blocks, profile_mappings;

static uint32_t add_call_site(const struct sim_block *described, uint64_t end)
{
    size_t last = described->instruction_count - 1U;
    struct sim_block site = {.address = end - described->lengths[last],
                             .mapping = described->mapping,
                             .kind = described->kind,
                             .instruction_count = 1,
                             .lengths = {described->lengths[last]},
                             .accesses = {described->accesses[last]}};
    return profile_add_block(&site, FLOW_STRAIGHT)->index;
}

static uint32_t add_loop_exit(const struct profiled_block *loop)
{
    struct profiled_block *exit = AREA_PUSH(&profile_blocks, struct profiled_block);
    *exit = (struct profiled_block){.index = loop->index + 1,
                                    .partner = loop->index,
                                    .entry_count = 1,
                                    .described = {.address = loop->end}};
    return exit->index;
}

const struct profiled_block *profile_add_block(const struct sim_block *described,
                                               enum block_flow flow)
{
    static uint32_t buckets[BUCKET_COUNT]; /* each is 1 more than an index */
    uint32_t *bucket = &buckets[described->address % BUCKET_COUNT];
    for (uint32_t next = *bucket; next;) {
        const struct profiled_block *known = profile_block_at(next - 1);
        if (known->flow == flow && memcmp(&known->described, described, sizeof *described) == 0)
            return known;
        next = known->next_in_bucket;
    }
    struct profiled_block *block = AREA_PUSH(&profile_blocks, struct profiled_block);
    uint32_t index = (uint32_t)(block - profile_block_at(0));
    if ((index + 1) >> BLOCK_INDEX_BITS)
        refuse("ran more than the %d blocks of code that a profile keeps; profile a shorter run",
               1 << BLOCK_INDEX_BITS);
    *block = (struct profiled_block){.end = described->address,
                                     .index = index,
                                     .next_in_bucket = *bucket,
                                     .call_site = index,
                                     .flow = (uint8_t)flow,
                                     .entry_count = 1 + flow_moves_stack(flow),
                                     .described = *described};
    *bucket = index + 1;
    for (size_t i = 0; i < described->instruction_count; i++) {
        block->end += described->lengths[i];
        if (needs.data)
            block->entry_count += described->accesses[i];
    }
    block->jumps_back = described->jump_target && described->jump_target < block->end;
    if (flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL)
        block->call_site = add_call_site(described, block->end);
    if (has_loop_exit(block))
        block->partner = add_loop_exit(block);
    return block;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_line(char *line, uint64_t address, struct sim_mapping *mapping)
{
    uint64_t start = strtoull(line, &line, 16);
    uint64_t end = strtoull(line + 1, &line, 16);
    if (address < start || address >= end)
        return false;
    *mapping = (struct sim_mapping){.start = start, .end = end};
    mapping->offset = strtoull(line + sizeof " rwxp", &line, 16);
    mapping->device_major = (uint32_t)strtoul(line, &line, 16);
    mapping->device_minor = (uint32_t)strtoul(line + 1, &line, 16);
    mapping->inode = strtoull(line, &line, 10);
    snprintf(mapping->path, sizeof mapping->path, "%s", line + strspn(line, " "));
    return true;
}

static void find_in_maps(long maps, uint64_t address, struct sim_mapping *mapping)
{
    static char text[LINE_ROOM];
    size_t size = 0;
    for (long got; (got = KERNEL(read, maps, text + size, sizeof text - size)) > 0;) {
        char *line = text;
        const char *end = text + size + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (parse_line(line, address, mapping))
                return;
        }
        size = (size_t)(end - line);
        memmove(text, line, size);
    }
}

uint32_t profile_add_mapping(uint64_t address)
{
    struct sim_mapping found = {0};
    long maps = KERNEL(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (is_failure(maps))
        refuse("cannot be profiled without /proc/self/maps (error %ld); mount /proc, or raise "
               "ulimit -n",
               -maps);
    find_in_maps(maps, address, &found);
    KERNEL(close, maps);
    struct stat file = {0};
    if (found.inode && KERNEL(newfstatat, AT_FDCWD, found.path, &file) == 0 &&
        file.st_ino == found.inode) {
        found.modified_seconds = file.st_mtim.tv_sec;
        found.modified_nanoseconds = file.st_mtim.tv_nsec;
    }
    const struct sim_mapping *known = (const struct sim_mapping *)profile_mappings.start;
    uint32_t count = (uint32_t)(profile_mappings.used / sizeof found);
    for (uint32_t index = 0; index < count; index++)
        if (memcmp(&known[index], &found, sizeof found) == 0)
            return index;
    *AREA_PUSH(&profile_mappings, struct sim_mapping) = found;
    return count;
}
