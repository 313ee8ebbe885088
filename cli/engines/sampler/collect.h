/* Takes in what the kernel has recorded. */
#ifndef ENGINES_SAMPLER_COLLECT_H
#define ENGINES_SAMPLER_COLLECT_H

#include "engines/sampler/sampler.h"

/* Empties the rings into the profile. Until totals_store, a sample's `event` is its counter. */
void collect_samples(struct sampler *sampler);

/* Gives each counter its reading and its losses, once the sampler is off. */
void collect_readings(struct sampler *sampler);

#endif
