/* Counts a command on Valgrind's core, for machines without counters. */
#ifndef ENGINES_SIM_SIM_H
#define ENGINES_SIM_SIM_H

#include "event/machine.h"
#include "result/result.h"
#include "run/launch.h"

/* The rows of a command's option table. */
#define SIM_OPTIONS(simulate, geometry)                                                            \
    {0, "sim", NULL, "simulate instructions, branches and caches; needs no counters",              \
     .flag = (simulate)},                                                                          \
    {                                                                                              \
        0, "sim-cache", "SHAPE",                                                                   \
            "the simulated caches, as in l1i=32K:8,l1d=32K:8,ll=8M:16,line=64",                    \
            .string = (geometry)                                                                   \
    }

struct sim_request {
    struct launch_options launch;
    string_list events, metrics; /* the -e and -M lists; with neither, all that can be simulated */
    const char *geometry;        /* of the caches; NULL for the fixed default */
    uint64_t runs;               /* 0 means 1 */
    bool regions;
    bool strict; /* fail before the run if something cannot be simulated */
};

/*
 * Fills a result that has only its arena set. A command that fails is no failure of this call.
 * When it does fail, result->exit_status is what to exit with: 125, 126 or 127.
 */
int sim_measure(const struct sim_request *request, struct result *result, tally_error *error);

/* What names mean under --sim. It is not the host, so that results agree between machines. */
struct machine *sim_open_machine(tally_error *error);

#endif
