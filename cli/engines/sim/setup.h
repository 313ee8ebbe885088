/* What a simulation's counts depend on, beside the program: the engine, the CPU and the caches. */
#ifndef ENGINES_SIM_SETUP_H
#define ENGINES_SIM_SETUP_H

#include "engines/sim/counts_format.h"
#include "run/request.h"

/*
 * Fills in the CPU and the caches, and gives the text that the result records, or NULL. Results are
 * compared only if their texts are equal.
 */
const char *sim_setup_choose(struct arena *arena, const struct run_request *request,
                             struct sim_settings *settings, tally_error *error);
/* Gives the request the CPU and the caches of a saved result, where it has none of its own. */
void sim_setup_borrow(struct run_request *request, const char *saved);
/* What to do about two texts that differ. */
const char *sim_setup_remedy(const char *one, const char *other);

#endif
