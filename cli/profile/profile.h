/* A profile: what was asked for, what was recorded, and the sums that the writers show. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "plan/selection.h"
#include "profile/functions.h"
#include "profile/sampler.h"
#include "result/result.h"

#include <math.h>

#define Z_95 1.96

struct function_share {
    size_t function;
    struct amount self, total;
};

struct line_share {
    const struct location *location; /* one of those on the line */
    struct amount self;
};

/* Where one event happened, the hottest first. */
struct summary {
    VECTOR(struct function_share) functions;
    size_t *rank_of_function; /* into `functions`; NO_INDEX for one with no sample of the event */
    VECTOR(struct line_share) lines;
    uint64_t incomplete_stacks; /* in samples */
};

struct function_metrics {
    const struct function *function;
    struct result_row *row;
};

struct profile {
    struct arena *arena;
    bool with_lines;
    struct selection selection;
    index_list sampled_of_event; /* from the selection's events to the sampler's, or NO_INDEX */
    struct sampler sampler;
    struct stacks stacks;
    double seconds;

    struct result result; /* the totals and the notes */
    struct functions functions;
    struct summary *summaries; /* one for each sampled event */
    VECTOR(struct function_metrics) metrics;
};

static inline double percent_of(struct amount part, struct amount whole)
{
    return whole.weight ? 100.0 * (double)part.weight / (double)whole.weight : 0;
}

/* The 95% margin of a share of one half, which is the widest, given the spread of the weights. */
static inline double margin_percent(const struct sampled_event *sampled)
{
    double weight = (double)sampled->amount.weight;
    return weight > 0 ? 100 * Z_95 / 2 * sqrt(sampled->squared_weights) / weight : 100;
}

#endif
