/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What generated code writes to, and how that reaches the table.
 *
 * Generated code only adds to counters and appends to traces. Tight loops then replay the traces
 * through the models, which is much faster than a call, or even a test, at each access.
 */
#ifndef VALGRIND_TOOL_COUNTING_H
#define VALGRIND_TOOL_COUNTING_H

#include "engines/sim/table_format.h"

#include <pub_tool_basics.h>

/* The events before SIM_BRANCH_MISSES need no model. */
enum {
    DIRECT_EVENT_COUNT = SIM_BRANCH_MISSES
};

enum trace {
    TRACE_ACCESSES,
    TRACE_BRANCHES,
    TRACE_COUNT
};

/* A time slice has 100,000 blocks, and so far fewer instructions than this. */
#define ONE_ACCESS (1ULL << 26)

/* Lives in the running thread's shadow registers, which generated code reaches most cheaply. */
struct live_state {
    ULong work; /* instructions, plus ONE_ACCESS for each access */
    ULong branches;
    ULong *cursors[TRACE_COUNT];
};

void counting_start(void);

Bool traces_fetches(void);
Bool traces_data(void);
Bool is_traced(enum trace trace);

/* A block that starts with a cursor past its limit calls counting_replay_traces() first. */
Addr trace_limit(enum trace trace);
void counting_replay_traces(void);

/*
 * A block that cannot run twice between two such checks needs none, if it can reserve room past
 * the limit for all that it appends.
 */
Bool counting_reserve_slack(Int entries);

/* Exact whenever the thread is outside generated code. */
const struct sim_counts *counts_of_thread(ThreadId thread);

#endif
