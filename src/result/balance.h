/* How evenly a job's work is spread over its ranks and hosts. */
#ifndef RESULT_BALANCE_H
#define RESULT_BALANCE_H

#include "result/result.h"

struct balance {
    const char *region; /* NULL for the whole job */
    enum dimension over;
    size_t event;
    const struct result_row *least, *most;
    struct statistics spread;
    tally_status status;
};

typedef VECTOR(struct balance) balance_list;

/* One for each event, of the job and of each region, where there are two rows to compare. */
balance_list balance_of(const struct result *result, struct arena *arena);

/* By how many percent the most exceeds the mean. Unavailable if all are 0. */
struct value balance_imbalance(const struct balance *balance);

#endif
