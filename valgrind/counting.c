/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "counting.h"

#include "caches.h"
#include "predictor.h"
#include "table.h"

#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>

enum {
    TRACE_LIMIT = 8192,   /* entries; each replay pushes the program out of the host's caches */
    BLOCK_ROOM = 1 << 14, /* more than one block can append */
    TRACE_SLACK = 1 << 21,
    SHADOW = 1,
};

static ULong traces[TRACE_COUNT][TRACE_LIMIT + BLOCK_ROOM + TRACE_SLACK];
static struct sim_counts unposted;
static struct sim_counts *thread_counts;

static Bool models_last_level(void)
{
    return is_wanted(SIM_LAST_LEVEL_REFERENCES) || is_wanted(SIM_LAST_LEVEL_MISSES);
}

Bool traces_fetches(void)
{
    return is_wanted(SIM_L1I_MISSES) || models_last_level();
}

Bool traces_data(void)
{
    return is_wanted(SIM_L1D_MISSES) || models_last_level();
}

Bool is_traced(enum trace trace)
{
    return trace == TRACE_ACCESSES ? traces_fetches() || traces_data()
                                   : is_wanted(SIM_BRANCH_MISSES);
}

Addr trace_limit(enum trace trace)
{
    return (Addr)&traces[trace][TRACE_LIMIT];
}

Bool counting_reserve_slack(Int entries)
{
    static Long reserved;
    reserved += entries;
    return reserved <= TRACE_SLACK;
}

static void reset_live_state(ThreadId thread)
{
    const struct live_state fresh = {.cursors = {traces[TRACE_ACCESSES], traces[TRACE_BRANCHES]}};
    VG_(set_shadow_regs_area)(thread, SHADOW, 0, sizeof fresh, (const UChar *)&fresh);
}

static void collect_live_state(ThreadId thread)
{
    struct live_state live;
    VG_(get_shadow_regs_area)(thread, (UChar *)&live, SHADOW, 0, sizeof live);
    unposted.of[SIM_INSTRUCTIONS] += live.work % ONE_ACCESS;
    unposted.of[SIM_MEMORY_ACCESSES] += live.work / ONE_ACCESS;
    unposted.of[SIM_BRANCHES] += live.branches;
    if (is_traced(TRACE_ACCESSES))
        caches_replay(traces[TRACE_ACCESSES], live.cursors[TRACE_ACCESSES], &unposted);
    predictor_replay(traces[TRACE_BRANCHES], live.cursors[TRACE_BRANCHES], &unposted);
}

void counting_replay_traces(void)
{
    const ThreadId thread = VG_(get_running_tid)();
    collect_live_state(thread);
    reset_live_state(thread);
}

/* Signal frames save and restore shadow registers, so these mean nothing between two visits. */
static void enter_generated_code(ThreadId thread, ULong blocks_done)
{
    (void)blocks_done;
    this_process->kind = TABLE_PROCESS_RUNNING;
    reset_live_state(thread);
}

static void leave_generated_code(ThreadId thread, ULong blocks_done)
{
    (void)blocks_done;
    collect_live_state(thread);
    for (Int event = 0; event < SIM_EVENT_COUNT; event++) {
        thread_counts[thread].of[event] += unposted.of[event];
        this_process->counts.of[event] += unposted.of[event];
        unposted.of[event] = 0;
    }
}

const struct sim_counts *counts_of_thread(ThreadId thread)
{
    return &thread_counts[thread];
}

void counting_start(void)
{
    thread_counts = VG_(calloc)("tally.threads", VG_N_THREADS, sizeof *thread_counts);
    if (is_traced(TRACE_ACCESSES))
        caches_create(&table->geometry, models_last_level());
    VG_(track_start_client_code)(enter_generated_code);
    VG_(track_stop_client_code)(leave_generated_code);
}
