/* Older names, for callers that do not use the run driver. */
#ifndef RUN_MEASURE_H
#define RUN_MEASURE_H

#include "run/machine.h"
#include "run/request.h"

#define measure_host_machine run_host_machine

static inline void measure_add_usage(struct result *result, const struct launch *launch, int run)
{
    (void)run;
    result->user_seconds = seconds_in(launch->usage.ru_utime);
    result->system_seconds = seconds_in(launch->usage.ru_stime);
    result->peak_memory_bytes = (uint64_t)launch->usage.ru_maxrss * 1024;
}

#endif
