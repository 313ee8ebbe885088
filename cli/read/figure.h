/* Numbers as locales, spreadsheets and people write them. */
#ifndef READ_FIGURE_H
#define READ_FIGURE_H

#include "base/error.h"
#include "base/text.h"
#include "base/value.h"

/* What a lone dot or comma before three digits means, as in 37.706. */
enum lone_mark {
    MARK_UNKNOWN,
    MARK_DOT_IS_DECIMAL,
    MARK_COMMA_IS_DECIMAL,
    MARK_GROUPS,
    MARK_IS_DECIMAL
};

enum figure_outcome {
    FIGURE_READ,
    FIGURE_AMBIGUOUS,
    FIGURE_INVALID
};

/*
 * Takes grouped digits, a decimal mark, 0x and an exponent, but no sign. A count that an exponent
 * has cut short is estimated.
 */
enum figure_outcome figure_read(struct text text, enum lone_mark lone, struct value *value);
/* The same, with a message that says how to write it. */
int figure_require(struct text text, enum lone_mark lone, struct value *value, tally_error *error);
/* A number that is never grouped, such as a time or a percentage. */
bool figure_plain(struct text text, double *number);
/* The decimal mark that this number proves its file to have, or MARK_UNKNOWN. */
enum lone_mark figure_evidence(struct text text);

/* In nanoseconds or bytes; 0 for any other unit. */
double unit_size(struct text unit);

#endif
