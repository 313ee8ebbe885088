/* A cgroup's counts include those of the cgroups in it, which a total must not take again. */
#ifndef RESULT_CGROUPS_H
#define RESULT_CGROUPS_H

#include "base/vector.h"

/* For each cgroup, whether it lies inside another or repeats an earlier one. NULL without memory.
 */
const bool *cgroups_find_nested(struct arena *arena, const string_list *cgroups);

#endif
