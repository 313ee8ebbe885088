/* Which CPUs a thread may run on. */
#ifndef MEASURE_AFFINITY_H
#define MEASURE_AFFINITY_H

#include "base/id_list.h"

#include <sched.h>

/* As many CPUs as Linux can be built for. */
struct affinity {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* Fails unless the thread then has exactly those CPUs. */
int affinity_pin(int thread, const id_list *cpus, tally_error *error);

/* Moves the caller to one of `cpus`, if it may run there. After true, call affinity_return. */
bool affinity_visit(const id_list *cpus, struct affinity *home);
void affinity_return(const struct affinity *home);

#endif
