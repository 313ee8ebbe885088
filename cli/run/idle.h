/* On a whole CPU, the kernel's clocks also run while it idles. */
#ifndef RUN_IDLE_H
#define RUN_IDLE_H

#include "plan/selection.h"

/*
 * For a count of whole CPUs. Makes the catalog's metrics that take a clock for busy time
 * unavailable, or removes them unless they were named. Users' own formulas stay.
 */
void idle_refuse_metrics(struct metric_set *set, bool were_named);
/* A copy of the selection whose metrics have been through that. */
struct selection idle_selection(const struct selection *selection, struct arena *arena,
                                bool were_named);

#endif
