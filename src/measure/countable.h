/* Whether enough of what was asked for can be counted to make counting worth it. */
#ifndef MEASURE_COUNTABLE_H
#define MEASURE_COUNTABLE_H

#include "plan/selection.h"

/* Why the selection's event cannot be counted, or NULL. */
typedef const char *obstacle_finder(void *context, size_t event);

/* Why none of the metric's formulas can be had, or NULL. */
const char *selection_obstacle_to_metric(const struct selection *selection,
                                         const struct metric *metric, obstacle_finder *obstacle_to,
                                         void *context);

/* Fails if no event or metric that was asked for can be had, or if `strict`, unless all can. */
int selection_check_countable(const struct selection *selection, obstacle_finder *obstacle_to,
                              void *context, bool strict, tally_error *error);

#endif
