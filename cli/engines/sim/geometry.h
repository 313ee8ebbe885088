/* The shape of the simulated caches, as text. */
#ifndef ENGINES_SIM_GEOMETRY_H
#define ENGINES_SIM_GEOMETRY_H

#include "base/arena.h"
#include "engines/sim/counts_format.h"

/* "l1d=48K:12,line=64". What the text leaves out, or all if it is NULL, has its default. */
int geometry_parse(const char *text, struct sim_geometry *geometry, tally_error *error);
/* In full and in one spelling, so that equal shapes give equal text. */
const char *geometry_text(struct arena *arena, const struct sim_geometry *geometry);

#endif
