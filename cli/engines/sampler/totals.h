/* Completes the profile and its result once sampling is over: totals, weights and notes. */
#ifndef ENGINES_SAMPLER_TOTALS_H
#define ENGINES_SAMPLER_TOTALS_H

#include "engines/sampler/sampler.h"
#include "run/driver.h"

void totals_store(struct job *job, struct sampler *sampler);

#endif
