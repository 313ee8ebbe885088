/* The engine that samples a command, running tasks or CPUs. Its state is a struct sampler. */
#ifndef ENGINES_SAMPLER_ENGINE_H
#define ENGINES_SAMPLER_ENGINE_H

#include "run/driver.h"

extern const struct engine sampler_engine;

#endif
