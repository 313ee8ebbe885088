/* The file in which a process keeps its regions' totals. docs/regions.md describes it. */
#ifndef REGION_FORMAT_H
#define REGION_FORMAT_H

#include <stddef.h>
#include <stdint.h>

#define REGION_MAGIC "TALLYREG"
#define REGION_SUFFIX ".regions"

/* What asks a program to count its regions. */
#define REGION_FOLDER_VARIABLE "TALLY_REGIONS"
#define REGION_EVENTS_VARIABLE "TALLY_EVENTS"
#define REGION_METRICS_VARIABLE "TALLY_METRICS"
#define REGION_PRIVILEGE_VARIABLE "TALLY_PRIVILEGE"

enum {
    REGION_VERSION = 1,
    REGION_NAME_SIZE = 256,
    REGION_ALIGNMENT = 64, /* of records, so that no two threads write to one cache line */
    REGION_FILE_LIMIT = 256 << 20,
    REGION_MOST_NAMES = 65536,
    REGION_MOST_THREADS = 1024 /* later ones share records, with a thread of 0 */
};

/* The description follows: KEY=VALUE strings, each ended by a NUL. */
struct region_header {
    char magic[8];
    uint32_t version;
    uint32_t overflowed; /* some calls are missing, as when they found no room */
    uint32_t sum_count;
    uint32_t records_offset;
    uint64_t record_count;
    uint64_t ticks_per_second;
};

/* What a sum counted in a region. All but the first three describe single calls. */
struct region_total {
    uint64_t count;
    uint64_t enabled, running; /* both 0 if it is known to have run all the time */
    uint64_t minimum, maximum;
    double mean, squared_deviations;
};

/* One region on one thread. A thread may have several records of a region, which add up. */
struct region_record {
    char name[REGION_NAME_SIZE];
    int32_t thread;
    int32_t failure; /* an errno value if the thread had no counters */
    uint64_t begins, calls, unmatched_ends;
    uint64_t outermost_calls;
    uint64_t ticks, first_tick, last_tick;
    struct region_total totals[];
};

static inline size_t region_aligned(size_t size)
{
    return (size + REGION_ALIGNMENT - 1) / REGION_ALIGNMENT * REGION_ALIGNMENT;
}

static inline size_t region_record_size(size_t sum_count)
{
    return region_aligned(sizeof(struct region_record) + sum_count * sizeof(struct region_total));
}

#endif
