/* Counts a command on Valgrind's core, for machines without counters. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "result/result.h"

struct sim_request {
    string_list command; /* with a NULL after it */
    string_list events, metrics; /* the -e and -M lists */
    const char *geometry;        /* of the caches; NULL for the fixed default */
    uint64_t runs;
    bool regions, strict;
};

/* Runs the command and fills a result that has only its arena set, exit status included. */
int sim_measure(const struct sim_request *request, struct result *result, tally_error *error);

#endif
