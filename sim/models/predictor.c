#include "models/predictor.h"

enum {
    COUNTER_COUNT = 1 << 16,
    HISTORY_BITS = 12,
    TARGET_COUNT = 1 << 12,
};

struct predictor {
    uint64_t recent_outcomes, recent_targets;
    uint8_t counters[COUNTER_COUNT];
    uint64_t targets[TARGET_COUNT];
};

struct predictor *predictor_create(struct pool *pool)
{
    return POOL_NEW(pool, struct predictor, 1);
}

static bool mispredicts_target(struct predictor *predictor, uint64_t entry)
{
    uint64_t index = entry >> INDIRECT_TAG_SHIFT ^ predictor->recent_targets;
    uint64_t *target = &predictor->targets[index % TARGET_COUNT];
    bool missed = *target != entry;
    *target = entry;
    predictor->recent_targets = predictor->recent_targets << 4 ^ entry;
    return missed;
}

uint64_t predictor_replay(struct predictor *predictor, const uint64_t *entry, const uint64_t *end)
{
    static const uint8_t next_counter[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    uint64_t outcomes = predictor->recent_outcomes;
    uint64_t missed = 0;
    for (; entry < end; entry++) {
        if (*entry >> INDIRECT_TAG_SHIFT) {
            missed += mispredicts_target(predictor, *entry);
            continue;
        }
        uint64_t is_taken = *entry & 1;
        uint64_t path = outcomes * (COUNTER_COUNT >> HISTORY_BITS);
        uint8_t *counter = &predictor->counters[(*entry >> 8 ^ path) % COUNTER_COUNT];
        missed += (uint64_t)(*counter >> 1) ^ is_taken;
        *counter = next_counter[*counter][is_taken];
        outcomes = outcomes << 1 | is_taken;
    }
    predictor->recent_outcomes = outcomes;
    return missed;
}
