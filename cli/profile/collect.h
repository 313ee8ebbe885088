/* Takes in what a sampler has recorded. */
#ifndef PROFILE_COLLECT_H
#define PROFILE_COLLECT_H

#include "profile/sampler.h"

/* Empties the rings into the stacks. */
void collect_samples(struct sampler *sampler, struct stacks *stacks);

/* Gives each event its count and its losses, once the sampler is off. */
void collect_totals(struct sampler *sampler);

#endif
