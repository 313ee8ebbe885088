/* How much a saved result may hold. docs/report.md states the same. */
#ifndef READ_CAPACITY_H
#define READ_CAPACITY_H

#include "result/result.h"

enum {
    MOST_EVENTS = 20000,
    MOST_COUNTS = 10000000, /* events times rows */
    MOST_REPEATS = 256      /* of one event in one interval; no metric needs the later ones */
};

static inline int capacity_check(const struct result *result, tally_error *error)
{
    size_t rows = result->rows.count + result->timeline.count + 1;
    if (result->events.count <= MOST_EVENTS && result->metrics.metrics.count <= MOST_EVENTS &&
        (result->events.count + result->metrics.metrics.count) * rows <= MOST_COUNTS)
        return 0;
    return FAIL(error, EFBIG,
                "this is more than Tally holds at once (%d events, and %d numbers over all CPUs, "
                "threads, runs and ranks); split the input",
                MOST_EVENTS, MOST_COUNTS);
}

#endif
