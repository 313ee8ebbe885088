/*
 * Exact counts by address and call stack, as the simulator leaves them in the counts file: from
 * SIM_PROFILE_OFFSET on, `profile_size` bytes of parts. A thread writes a part as it ends or execs,
 * and may write several. Parts stand alone and add up. One whose `size` is 0 was never finished.
 *
 * A part is a sim_profile_part and then five arrays, in the order of its counts. Every index refers
 * to an array of the same part.
 */
#ifndef ENGINES_SIM_PROFILE_FORMAT_H
#define ENGINES_SIM_PROFILE_FORMAT_H

#include "engines/sim/counts_format.h"

enum {
    SIM_BLOCK_LIMIT = 32,
    SIM_TASK_NAME_SIZE = 16,
    SIM_MAPPED_PATH_SIZE = 1024,
};

struct sim_profile_part {
    uint64_t size; /* with the arrays */
    int32_t process, thread;
    char program_name[SIM_TASK_NAME_SIZE], thread_name[SIM_TASK_NAME_SIZE];
    uint64_t mapping_count, block_count, stack_count, run_count, miss_count;
};

/* As in /proc/PID/maps. Mappings may overlap, since addresses are used again after dlclose. */
struct sim_mapping {
    uint64_t start, end, offset, inode;
    uint32_t device_major, device_minor;
    int64_t modified_seconds, modified_nanoseconds; /* of the file as its code first ran, or 0 */
    char path[SIM_MAPPED_PATH_SIZE];                /* empty for generated code */
};

enum sim_block_kind {
    SIM_BLOCK_PLAIN,
    SIM_BLOCK_BRANCH,      /* its last instruction is also one of `branches` */
    SIM_BLOCK_SYSTEM_CALL, /* its last instruction is also one of `system-calls` */
    SIM_BLOCK_REPETITION,  /* a turn of a `rep` instruction: its accesses count, and it does not */
};

/* Instructions that follow each other and run together. Blocks may overlap. */
struct sim_block {
    uint64_t address;
    uint64_t jump_target; /* if it ends with a direct jump, conditional or not; else 0 */
    uint32_t mapping;
    uint16_t kind;
    uint16_t instruction_count;
    uint8_t lengths[SIM_BLOCK_LIMIT];
    uint8_t accesses[SIM_BLOCK_LIMIT]; /* each instruction's `memory-accesses` */
};

/*
 * The calls that are open. Stack 0 has none, and its fields mean nothing; any other comes after
 * its parent. A recursion is cut short once it only repeats call sites that the stack already has,
 * which changes no function's total. A signal handler runs on top of the calls that it interrupts.
 */
struct sim_stack {
    uint32_t parent;
    uint32_t block; /* whose last instruction made the innermost call */
};

/*
 * How often a block ran under a stack. A function's calls, direct or through a PLT or a tail call,
 * are the executions of its first instruction, less the `jumps` to it from its own blocks.
 */
struct sim_run {
    uint32_t stack, block;
    uint64_t executions;
    uint64_t jumps; /* to the block's jump_target, if that lies before the block's end */
};

/* The events that come from a model, for one instruction of a run's block. */
struct sim_miss {
    uint32_t run;
    uint16_t instruction;
    uint16_t event; /* a sim_event, from SIM_BRANCH_MISSES to SIM_LAST_LEVEL_MISSES */
    uint64_t count;
};

#endif
