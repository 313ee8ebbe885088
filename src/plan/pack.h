/* Packs groups of events into the fewest larger groups that fit. */
#ifndef PLAN_PACK_H
#define PLAN_PACK_H

#include "plan/fit.h"

typedef VECTOR(struct group) group_list;
typedef VECTOR(struct demand) demand_list;

struct packing {
    group_list bins;
    size_t lower_bound; /* the number of bins, if that is proved to be the fewest */
};

/* Each unit fits alone, and has members from `demands`. False when memory runs out. */
bool pack(struct packing *packing, struct arena *arena, const struct board *board,
          const demand_list *demands, const group_list *units);

/* Adds it unless it is there. False if the group is full. */
bool group_add(struct group *group, const struct demand *demand);

#endif
