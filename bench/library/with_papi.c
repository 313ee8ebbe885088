#include "cost.h"

#include <stdlib.h>

/* PAPI is no dependency of the build, so its header may be missing. */
int PAPI_library_init(int version);
int PAPI_create_eventset(int *set);
int PAPI_add_named_event(int set, const char *name);
int PAPI_start(int set);
int PAPI_read(int set, long long *counts);
int PAPI_hl_region_begin(const char *name);
int PAPI_hl_region_end(const char *name);

enum {
    VERSION_7_2 = 7 << 24 | 2 << 16
};

static int set = -1;

bool library_open(bool hardware)
{
    return PAPI_library_init(VERSION_7_2) == VERSION_7_2 && !PAPI_create_eventset(&set) &&
           !PAPI_add_named_event(set, hardware ? "PAPI_TOT_INS" : "perf::TASK-CLOCK") &&
           !PAPI_add_named_event(set, hardware ? "PAPI_TOT_CYC" : "perf::PAGE-FAULTS") &&
           !PAPI_start(set);
}

bool library_read(long times)
{
    long long counts[2];
    while (times && !PAPI_read(set, counts))
        times--;
    return !times;
}

bool library_open_regions(bool hardware)
{
    return !setenv("PAPI_EVENTS",
                   hardware ? "PAPI_TOT_INS,PAPI_TOT_CYC" : "perf::TASK-CLOCK,perf::PAGE-FAULTS",
                   1);
}

bool library_run_regions(long times)
{
    while (times && !PAPI_hl_region_begin("region") && !PAPI_hl_region_end("region"))
        times--;
    return !times;
}
