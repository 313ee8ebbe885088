/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "predictor.h"

enum {
    COUNTER_COUNT = 1 << 16,
    HISTORY_BITS = 12,
    TARGET_COUNT = 1 << 12,
    TAG_SHIFT = 48
};

static UChar counters[COUNTER_COUNT];
static ULong targets[TARGET_COUNT];
static ULong recent_outcomes;
static ULong recent_targets;

static Bool mispredicts_target(ULong entry)
{
    ULong *target = &targets[(entry >> TAG_SHIFT ^ recent_targets) % TARGET_COUNT];
    const Bool missed = *target != entry;
    *target = entry;
    recent_targets = recent_targets << 4 ^ entry;
    return missed;
}

void predictor_replay(const ULong *entry, const ULong *end, struct sim_counts *counts)
{
    static const UChar next_counter[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    ULong outcomes = recent_outcomes;
    ULong missed = 0;
    for (; entry < end; entry++) {
        if (*entry >> TAG_SHIFT != 0) {
            missed += mispredicts_target(*entry);
            continue;
        }
        const ULong is_taken = *entry & 1;
        const ULong path = outcomes * (COUNTER_COUNT >> HISTORY_BITS);
        UChar *counter = &counters[(*entry >> 1 ^ path) % COUNTER_COUNT];
        missed += (ULong)(*counter >> 1) ^ is_taken;
        *counter = next_counter[*counter][is_taken];
        outcomes = outcomes << 1 | is_taken;
    }
    recent_outcomes = outcomes;
    counts->of[SIM_BRANCH_MISSES] += missed;
}
