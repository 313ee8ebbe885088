/* The distinct call stacks seen so far. Each sample is unwound at once and only adds to a count. */
#ifndef PROFILE_STACKS_H
#define PROFILE_STACKS_H

#include "profile/process.h"

enum {
    STACK_DEPTH_LIMIT = 4400 /* the largest copy full of the smallest frames, and the kernel's */
};

/* A place in code. */
struct location {
    struct image *image;
    uint64_t offset;                /* in the image's file; an address if it has none */
    const struct unwind_rule *rule; /* NULL until a stack passes through */
    uint32_t last_caller;           /* a location; most stacks repeat their neighbour's calls */

    /* Set by functions_name. */
    uint32_t function;
    int line;
    const char *file; /* NULL if unknown */
};

/* A sample stands for `weight` events. */
struct amount {
    uint64_t samples, weight;
};

static inline void amount_add(struct amount *sum, struct amount term)
{
    sum->samples += term.samples;
    sum->weight += term.weight;
}

struct stack {
    const uint32_t *locations; /* from the sampled function to the process's name */
    uint32_t depth, event;
    bool is_whole;
    struct amount amount;
};

struct stacks {
    struct arena *arena;
    struct images images;
    struct processes processes;
    struct image *kernel, *unknown, *guest, *gap;
    VECTOR(struct location) locations;
    VECTOR(struct unwind_rule *) rules;
    VECTOR(struct stack) all;
    struct map locations_by_place, rules_by_bytes, by_frames;
};

void stacks_init(struct stacks *stacks, struct arena *arena);
void stacks_add_sample(struct stacks *stacks, const struct ring_record *record, uint32_t event,
                       uint64_t weight);
void stacks_close(struct stacks *stacks);

#endif
