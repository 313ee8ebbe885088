/* Adds the records of region files to a result's rows: one for each region, and for each thread. */
#ifndef READ_REGIONS_TOTALS_H
#define READ_REGIONS_TOTALS_H

#include "read/regions/parse.h"

/* Set `result`, whose events are the files' columns, and zero the rest. */
struct region_totals {
    struct result *result;
    bool refuses_estimates;
    index_list duration_columns;
    VECTOR(struct region_state) regions; /* by label */
    VECTOR(struct activity) activities;
};

void totals_add_file(struct region_totals *totals, const struct parsed_file *file);
/* Works out the regions' times, and notes what was left out. */
void totals_finish(struct region_totals *totals);

#endif
