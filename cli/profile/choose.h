/* Decides which events to sample. */
#ifndef PROFILE_CHOOSE_H
#define PROFILE_CHOOSE_H

#include "profile/profile.h"

/*
 * Fills the selection and the sampler's events. Fails, with the reason, if an event that was named
 * cannot be sampled on `target`, or if no metric that was named can be computed from samples.
 */
int choose_events(struct profile *profile, struct selection_request request, struct target target,
                  tally_error *error);

#endif
