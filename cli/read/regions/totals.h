/* Adds the records of region files to a result's rows: one for each region, and for each thread. */
#ifndef READ_REGIONS_TOTALS_H
#define READ_REGIONS_TOTALS_H

#include "read/regions/parse.h"

/* Set the first three, and zero the rest. The result's events are the files' columns. */
struct region_totals {
    struct result *result;
    struct result_key key; /* that every row's key extends */
    bool refuses_estimates;
    bool is_incomplete;           /* some calls are missing, of any region */
    struct column_state *columns; /* NULL until the first file */
    VECTOR(struct marker_balance) balances;
    struct map balance_index; /* by key */
    VECTOR(struct activity) activities;
};

void totals_add_file(struct region_totals *totals, const struct parsed_file *file);
/* Works out the regions' times, and marks the counts that lack something. */
void totals_finish(struct region_totals *totals);

#endif
