/* The slices of one core PMU whose counters are known. */
#ifndef PLAN_CORE_PLAN_H
#define PLAN_CORE_PLAN_H

#include "plan/plan.h"

/* Appends to the plan's slices and reasons, and notes the events that it must refuse. */
int plan_core(struct plan *plan, struct arena *arena, const struct selection *selection,
              const struct core_type *core, const struct plan_options *options, tally_error *error);

#endif
