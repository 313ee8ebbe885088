/* Runs the commands of a comparison in turns, until the stopping rule is met. */
#ifndef COMPARE_ROUNDS_H
#define COMPARE_ROUNDS_H

#include "base/id_list.h"
#include "compare/comparison.h"
#include "compare/stopping.h"
#include "event/machine.h"

struct rounds_request {
    struct machine *machine;
    string_list events, metrics;
    id_list pin;
    bool simulate, regions;
    const char *geometry;
    uint64_t warm_up_rounds;
    double precision; /* the margin that is wanted, in percent */
    struct stopping_rule rule;
};

/* Fails if a command does. A signal ends the rounds early; the runs that finished stay. */
int rounds_run(struct comparison *comparison, const struct rounds_request *request,
               tally_error *error);

#endif
