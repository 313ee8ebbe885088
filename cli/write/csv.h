/* A result as CSV, one number a line. docs/formats.md describes it. */
#ifndef WRITE_CSV_H
#define WRITE_CSV_H

#include "result/result.h"
#include "support/output.h"

/* The columns; one for each dimension lies between CSV_KEYS and CSV_SLICE. */
enum csv_column {
    CSV_KIND,
    CSV_NAME,
    CSV_VALUE,
    CSV_UNIT,
    CSV_STATUS,
    CSV_COVERAGE,
    CSV_LOW,
    CSV_HIGH,
    CSV_KEYS,
    CSV_SLICE = CSV_KEYS + DIMENSION_COUNT,
    CSV_REASON,
    CSV_CAUSE,
    CSV_COLUMN_COUNT
};

extern const char *const csv_spread_parts[5];

const char *csv_column_name(enum csv_column column);

/* The header, and the lines that say what was measured. */
void csv_write_start(struct output *output, const struct result *result);
void csv_write_row(struct output *output, const struct result *result,
                   const struct result_row *row);
/* The kept rows, the totals, and what is known only after the run. */
void csv_write_end(struct output *output, const struct result *result);

#endif
