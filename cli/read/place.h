/* perf's names for a part of the machine or of a process. */
#ifndef READ_PLACE_H
#define READ_PLACE_H

#include "result/result.h"

enum place_kind {
    PLACE_NONE,
    PLACE_CPU,     /* CPU3 */
    PLACE_OF_CPUS, /* S0, S0-D0-C1 or N0, which perf follows with their number of CPUs */
    PLACE_THREAD   /* gzip-123 */
};

enum place_kind place_kind_of(struct text place);
struct result_key place_key(struct result *result, struct text place);

/* An interval's end as perf writes it, with a dot and nine decimals. */
bool place_time(struct text text, int64_t *nanoseconds);
/* The same, or any number of seconds. */
bool place_any_time(struct text text, int64_t *nanoseconds);
/* A time that is above zero and in range, whatever `seconds` is. */
int64_t place_nanoseconds(double seconds);

#endif
