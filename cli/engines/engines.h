/* The engines that fill a result, and the one place that chooses between them. */
#ifndef ENGINES_ENGINES_H
#define ENGINES_ENGINES_H

#include "run/driver.h"

/* The rows of a command's option table. */
#define SIM_OPTIONS(request)                                                                       \
    {0, "sim", NULL, "simulate instructions, branches and caches; needs no counters",              \
     .flag = &(request)->simulate},                                                                \
        {0, "sim-cpu", "CPU", "the CPU that a simulated command sees: x86-64-v3, or host",         \
         .string = &(request)->sim_cpu},                                                           \
    {                                                                                              \
        0, "sim-cache", "SHAPE",                                                                   \
            "the simulated caches, as in l1i=32K:8,l1d=32K:8,ll=8M:16,line=64",                    \
            .string = &(request)->geometry                                                         \
    }

extern const struct engine live_engine, regions_engine, sim_engine;

static inline const struct engine *engine_for(const struct run_request *request)
{
    return request->simulate ? &sim_engine : request->regions ? &regions_engine : &live_engine;
}

/* What names mean under --sim. It is not the host, so that results agree between machines. */
struct machine *sim_open_machine(tally_error *error);

#endif
