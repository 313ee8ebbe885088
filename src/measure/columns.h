/* The numbers that a plan gives, and the counters that each one comes from. */
#ifndef MEASURE_COLUMNS_H
#define MEASURE_COLUMNS_H

#include "plan/plan.h"
#include "result/result.h"

/* A placement of the plan. */
struct column_source {
    size_t slice, member;
};

/* One part of a column's event, from each slice that counts it. */
struct series {
    const struct event_part *part;
    VECTOR(struct column_source) sources;
};

/* An event's total, or a copy with its count in one of several turns. */
struct column {
    size_t event;
    size_t turn; /* NO_INDEX if it is counted in several, or all the time */
    bool is_copy;
    VECTOR(struct series) series; /* empty if the event has no counter */
};

typedef VECTOR(struct column) column_list;

struct column_map {
    column_list columns; /* the totals, with the indices of the selection's events; then copies */
    /* For each slice, its turn among those of its PMU, or NO_INDEX if it is not multiplexed. */
    index_list turn_of_slice;
};

/* Without `pool_slices`, a total takes each part from one slice alone. False if memory runs out. */
bool column_map_make(struct column_map *map, struct arena *arena, const struct selection *selection,
                     const struct plan *plan, bool pool_slices);

/* Gives a result that has none yet the columns as its events, and the metrics over them. */
void columns_describe(const column_list *columns, const struct selection *selection,
                      struct result *result);

#endif
