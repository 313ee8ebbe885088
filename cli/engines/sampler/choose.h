/* Decides which events to sample, and how precisely. */
#ifndef ENGINES_SAMPLER_CHOOSE_H
#define ENGINES_SAMPLER_CHOOSE_H

#include "engines/sampler/sampler.h"
#include "run/request.h"

/*
 * Fills the sampler's selection and counters, and the profile's events. Fails, with the reason, if
 * an event that was named cannot be sampled, or if no metric that was named can be computed.
 */
int choose_events(struct sampler *sampler, const struct run_request *request, tally_error *error);

#endif
