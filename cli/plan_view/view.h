/* A plan as a table or as JSON. */
#ifndef PLAN_VIEW_VIEW_H
#define PLAN_VIEW_VIEW_H

#include "plan/plan.h"
#include "support/output.h"

/* Fails, with the first reason, if nothing could be placed. */
int plan_view_check(const struct selection *selection, const struct plan *plan, tally_error *error);

void plan_view_write(struct output *output, struct arena *arena, const char *cpu,
                     const struct selection *selection, const struct plan *plan);

#endif
