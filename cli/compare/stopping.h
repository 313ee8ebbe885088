/* When enough rounds have run. A round runs each command once. */
#ifndef COMPARE_STOPPING_H
#define COMPARE_STOPPING_H

#include <stdbool.h>
#include <stdint.h>

/* Set the first two. */
struct stopping_rule {
    uint64_t fixed_rounds; /* or 0 to choose */
    double budget_seconds;
    uint64_t last_round; /* once it has been chosen */
};

struct progress {
    uint64_t rounds;
    double seconds;
    double looseness; /* the widest margin that matters, over the margin that is wanted */
    bool has_open_gate;
};

/* Ask after each round. */
bool stopping_is_due(struct stopping_rule *rule, const struct progress *progress);
/* A guess, from 0 to 1. */
double stopping_share_done(const struct stopping_rule *rule, const struct progress *progress);

#endif
