/* Samples a command, running tasks or CPUs until they end. */
#ifndef PROFILE_RECORDING_H
#define PROFILE_RECORDING_H

#include "profile/profile.h"
#include "run/launch.h"
#include "run/scope.h"

struct recording_request {
    struct launch_options launch; /* its command may be empty if there is a scope */
    struct scope scope;
    struct selection_request selection;
    bool download_debug_files;
};

/*
 * Fills the stacks and the sampler's totals. A command that fails is no failure of this call.
 * Either way, profile->result.exit_status is what to exit with.
 */
int recording_run(struct profile *profile, struct recording_request *request, tally_error *error);

#endif
