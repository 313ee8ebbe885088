/*
 * A thread's counts. Translated code only adds to counters and appends to traces. Tight loops then
 * replay the traces through the models, which is much faster than a call at each access.
 *
 * Each thread has models of its own, so its counts do not depend on how threads interleave.
 */
#ifndef SIM_COUNT_COUNTING_H
#define SIM_COUNT_COUNTING_H

#include "base/counts_file.h"
#include "code/store.h"
#include "x86/machine.h"

/* What the wanted events ask of translated code. */
struct needs {
    bool accesses; /* their number or their addresses */
    bool fetches, data, branch_trace;
    bool traces; /* any of the last three, or a profile */
};

extern struct needs needs;

struct counting {
    struct machine *machine;
    struct pool pool;
    struct sim_counts counts, posted;
    struct sim_counts from_counters; /* the part of `counts` that they have given */
    uint64_t *traces[TRACE_COUNT];
    struct caches *caches;
    struct predictor *predictor;
    struct thread_profile *profile;
    unsigned unrun_instructions; /* of the profile's last block */
};

void counting_set_up(void);
void counting_start(struct counting *counting, struct machine *machine);

/* Brings `counts` up to date. Call outside translated code. */
void counting_settle(struct counting *counting);
/* Settles, and adds what is new to the process's entry. */
void counting_post(struct counting *counting, struct sim_entry *entry);

/* For a block that stopped at this point. */
void counting_correct(struct counting *counting, const struct point *point);
/* For an instruction that the simulator carried out. */
void counting_add_emulated(struct counting *counting, uint64_t address, unsigned length,
                           bool is_system_call);

/* If the address is in a trace's guard page, makes room and gives the cursor; else NULL. */
uint64_t *counting_make_room(struct counting *counting, uint64_t address);

#endif
