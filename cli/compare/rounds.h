/* Runs the commands of a comparison in turns, until the stopping rule is met. */
#ifndef COMPARE_ROUNDS_H
#define COMPARE_ROUNDS_H

#include "compare/comparison.h"
#include "compare/stopping.h"
#include "run/request.h"

struct schedule {
    uint64_t warm_up_rounds;
    double precision; /* the margin that is wanted, in percent */
    struct stopping_rule rule;
};

/* Fails if a command does. A signal ends the rounds early; the runs that finished stay. */
int rounds_run(struct comparison *comparison, const struct run_request *request,
               const struct schedule *schedule, tally_error *error);

#endif
