/* The pieces of Tally's CSV and JSON, for the readers of results and of profiles. */
#ifndef READ_TALLY_TALLY_H
#define READ_TALLY_TALLY_H

#include "read/fields.h"
#include "read/numeral.h"
#include "read/tally/stored.h"
#include "write/csv.h"

#include <jansson.h>

struct csv_reader {
    struct stored stored;
    struct fields fields;              /* of the current line */
    size_t position[CSV_COLUMN_COUNT]; /* NO_INDEX for a column that the header lacks */
    enum lone_mark lone;
    double spread[COUNT_OF(csv_spread_parts)]; /* the parts of one come on consecutive lines */
};

/* A cell without the apostrophe that kept a spreadsheet from running it. */
struct text tally_csv_text(const struct csv_reader *reader, size_t position);
int tally_csv_numeral(const struct csv_reader *reader, size_t position, struct value *value,
                      tally_error *error);
/* The current line's value and status. */
int tally_csv_value(struct csv_reader *reader, struct value *value, tally_error *error);
/* Adds the current line to the result. */
int tally_csv_line(struct csv_reader *reader, tally_error *error);

/* For a missing member, these give "" and 0. */
struct text tally_json_text(const json_t *object, const char *key);
double tally_json_number(const json_t *object, const char *key);
int tally_json_value(struct stored *stored, const json_t *object, struct value *value,
                     tally_error *error);

#endif
