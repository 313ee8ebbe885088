/*
 * The table of counts: memory that `tally` shares with every simulated process. Tally writes the
 * settings, and each process keeps its counts current in entries of its own, so none needs a lock
 * and a killed process leaves what it had. The same file takes Valgrind's log, past the table's
 * end.
 */
#ifndef ENGINES_SIM_TABLE_FORMAT_H
#define ENGINES_SIM_TABLE_FORMAT_H

#include "base/statistics.h"

#include <stdint.h>

enum {
    TABLE_VERSION = 1,
    TABLE_MAX_ENTRIES = 1 << 18,
    TABLE_NAME_SIZE = 256,
    TABLE_OPCODE_SIZE = 8,
};

enum sim_event {
    SIM_INSTRUCTIONS,
    SIM_BRANCHES,
    SIM_MEMORY_ACCESSES,
    SIM_BRANCH_MISSES,
    SIM_L1I_MISSES,
    SIM_L1D_MISSES,
    SIM_LAST_LEVEL_REFERENCES,
    SIM_LAST_LEVEL_MISSES,
    SIM_EVENT_COUNT,
};

enum sim_cache {
    SIM_L1I,
    SIM_L1D,
    SIM_LAST_LEVEL,
    SIM_CACHE_COUNT
};

enum {
    SIM_MAX_WAYS = 256,
    SIM_MAX_FIRST_LEVEL_LINES = 1 << 14
};

struct cache_shape {
    uint32_t sets; /* a power of two, and at least 2 */
    uint32_t ways;
};

struct sim_geometry {
    uint32_t line_size; /* a power of two */
    struct cache_shape caches[SIM_CACHE_COUNT];
};

struct sim_counts {
    uint64_t of[SIM_EVENT_COUNT];
};

enum sim_entry_kind {
    TABLE_UNUSED,
    TABLE_PROCESS_RUNNING,
    TABLE_PROCESS_IN_SYSTEM_CALL, /* its counts are whole as long as it stays there */
    TABLE_PROCESS_IN_EXEC,
    TABLE_PROCESS_ENDED,
    TABLE_REGION,
};

/* Why Valgrind could not run a program that the process asked for. */
enum exec_obstacle {
    EXEC_POSSIBLE,
    EXEC_PRIVILEGED,
    EXEC_FOREIGN
};

struct sim_process {
    int32_t pid;
    uint32_t exec_obstacle;
    uint64_t unknown_instruction_address;
    uint8_t unknown_instruction[TABLE_OPCODE_SIZE];
    uint32_t unknown_instruction_handled; /* the program caught the SIGILL */
};

/* One region as one thread saw it. */
struct sim_region {
    int32_t thread;
    uint64_t begins;
    uint64_t calls;
    uint64_t unmatched_ends;
    struct statistics spread[SIM_EVENT_COUNT]; /* over its calls */
};

struct sim_entry {
    uint32_t kind;
    union {
        struct sim_process process;
        struct sim_region region;
    };
    struct sim_counts counts;
    char name[TABLE_NAME_SIZE]; /* of the program or the region */
};

struct sim_table {
    uint32_t version;
    uint32_t tool_version;  /* the tool's TABLE_VERSION; these two fields never move */
    uint32_t wanted_events; /* a bit for each sim_event */
    uint32_t wants_regions;
    struct sim_geometry geometry;
    uint64_t entries_claimed; /* past TABLE_MAX_ENTRIES, counts were dropped */
    struct sim_entry entries[TABLE_MAX_ENTRIES];
};

#endif
