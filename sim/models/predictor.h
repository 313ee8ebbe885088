/*
 * A branch predictor: two-bit counters for conditional branches and last targets for indirect
 * ones, both chosen by the branch's address and the path to it. Returns are never mispredicted.
 */
#ifndef SIM_MODELS_PREDICTOR_H
#define SIM_MODELS_PREDICTOR_H

#include "base/memory.h"

enum {
    INDIRECT_TAG_SHIFT = 48
};

/* A conditional branch's entry is small, and its outcome has the low byte to itself. */
static inline uint64_t conditional_entry(uint64_t branch, bool is_taken)
{
    return (branch << 8 | is_taken) & INT32_MAX;
}

/* An indirect branch's entry is its target, with these two top bytes. */
static inline uint16_t indirect_tag(uint64_t branch)
{
    return (uint16_t)(branch | 0x8000);
}

struct predictor *predictor_create(struct pool *pool);
/* Gives the number of misses. */
uint64_t predictor_replay(struct predictor *predictor, const uint64_t *entry, const uint64_t *end);

#endif
