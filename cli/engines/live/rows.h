/* Turns a measurement into the columns and rows of a result. */
#ifndef ENGINES_LIVE_ROWS_H
#define ENGINES_LIVE_ROWS_H

#include "measure/measurement.h"
#include "run/request.h"

/* A row, and the places that it sums. */
struct row_source {
    struct result_key key;
    index_list places;
};

struct rows {
    struct result *result;
    struct measurement *measurement;
    const event_list *events;
    VECTOR(struct row_source) sources; /* the total first */
    row_list interval;
};

/*
 * For a result that has the measurement's columns already. Gives it the machine's names.
 * `cgroups` are the names of the request's.
 */
void rows_begin(struct rows *rows, struct result *result, struct measurement *measurement,
                const struct measurement_request *request, struct breakdown breakdown,
                const string_list *cgroups);
/* The last interval's total and breakdowns, not yet evaluated. Each call reuses the same rows. */
const row_list *rows_of_interval(struct rows *rows);
/* Keeps the whole run's rows in the result, under `key`, and the notes. Returns the total. */
struct result_row *rows_keep_run(struct rows *rows, struct result_key key);

#endif
