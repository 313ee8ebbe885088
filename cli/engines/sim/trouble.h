/* What went wrong in a simulated run, in the user's terms. */
#ifndef ENGINES_SIM_TROUBLE_H
#define ENGINES_SIM_TROUBLE_H

#include "engines/sim/counts_file.h"
#include "run/driver.h"

/* Fails if the simulator kept the command from doing its work. The rest becomes notes. */
int trouble_check(const struct counts_file *file, struct job *job, tally_error *error);

#endif
