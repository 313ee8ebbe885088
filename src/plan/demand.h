/* One core PMU's share of a selection, in the terms that fitting needs. */
#ifndef PLAN_DEMAND_H
#define PLAN_DEMAND_H

#include "plan/pack.h"

struct problem {
    struct arena *arena;
    const struct selection *selection;
    const struct core_type *core;
    struct board board;
    bool has_busy_counters;
    demand_list demands; /* in the order of the selection's events */
    struct map names;    /* numbers the sets and classes */
};

/* Fills in the board, once the first three members are set. */
void problem_set_board(struct problem *problem, const struct plan_options *options);
int problem_demand(struct problem *problem, size_t event, size_t part, struct demand *demand,
                   tally_error *error);

/* Adds to `reasons` why the demands do not all fit at once. False when memory runs out. */
bool problem_explain(const struct problem *problem, string_list *reasons);
/* Why the demand does not fit even alone. */
const char *problem_refusal(const struct problem *problem, const struct demand *demand);

#endif
