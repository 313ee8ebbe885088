/* Turns a finished recording into answers: names, sums, totals, metrics and notes. */
#ifndef PROFILE_ANALYSIS_H
#define PROFILE_ANALYSIS_H

#include "profile/profile.h"

void analysis_run(struct profile *profile);

#endif
