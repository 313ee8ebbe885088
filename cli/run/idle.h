/* On a whole CPU, the kernel's clocks also run while it idles. */
#ifndef RUN_IDLE_H
#define RUN_IDLE_H

#include "plan/selection.h"

/*
 * For a count of whole CPUs. Makes the catalog's metrics that take a clock for busy time
 * unavailable, or removes them if the request named no metric. Users' own formulas stay.
 */
void idle_refuse_metrics(struct selection *selection, const struct selection_request *request);

#endif
