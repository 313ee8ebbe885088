/* A plan as register values, for people and for programs that run without Linux. */
#ifndef DIRECT_LISTING_H
#define DIRECT_LISTING_H

#include "plan/plan.h"
#include "support/output.h"

/* The ordered writes that start each slice, in the output's format. */
int listing_write_registers(struct output *output, struct machine *machine,
                            const struct selection *selection, const struct plan *plan,
                            tally_error *error);
/* The same as a freestanding C header. */
int listing_write_header(struct output *output, struct machine *machine,
                         const struct selection *selection, const struct plan *plan,
                         tally_error *error);

#endif
