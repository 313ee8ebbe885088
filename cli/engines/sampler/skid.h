/*
 * A precise sample has the event's address, but its stack is copied at the interrupt, which comes a
 * little later. By then the function may have returned and others been called. So the function is
 * kept, and is given only callers that are known to call it.
 */
#ifndef ENGINES_SAMPLER_SKID_H
#define ENGINES_SAMPLER_SKID_H

#include "engines/sampler/stacks.h"

/* Reads from the code where each site's direct call leads. Call it before the sites are named. */
void skid_find_callees(struct stacks *stacks);
/* Rebuilds the profile's stacks without their marks of skid. Call it after the naming. */
void skid_repair(struct stacks *stacks);

#endif
