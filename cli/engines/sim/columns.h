/* Which simulated event fills each column of a result. */
#ifndef ENGINES_SIM_COLUMNS_H
#define ENGINES_SIM_COLUMNS_H

#include "engines/engines.h"
#include "engines/sim/counts_format.h"

struct sim_columns {
    index_list event_of_column; /* a sim_event, or NO_INDEX for what cannot be simulated */
    uint32_t wanted_events;     /* a bit for each of those */
};

/* Gives the result its events and metrics. */
int sim_columns_choose(struct sim_columns *columns, const struct run_request *request,
                       struct result *result, tally_error *error);
/* Adds to a row. `spread` is NULL or has an item for each sim_event. */
void sim_columns_add(const struct sim_columns *columns, struct result *result,
                     struct result_row *row, const struct sim_counts *counts,
                     const struct statistics *spread);

#endif
