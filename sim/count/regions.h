/* Counts between the library's region markers, for each thread. */
#ifndef SIM_COUNT_REGIONS_H
#define SIM_COUNT_REGIONS_H

#include "count/counting.h"
#include "region/simulator_request.h"

enum {
    REGION_BUCKETS = 256
};

struct marker_counts {
    uint64_t by[SIMULATOR_ROUTE_COUNT];
};

/* A zeroed one has none. */
struct thread_regions {
    struct simulated_region **buckets;
    struct marker_counts markers;
};

/* `request` is the guest's address of its words. Leaves `answer` alone if it is not Tally's. */
void regions_take_request(struct thread_regions *regions, struct counting *counting,
                          int counts_file, uint64_t request, uint64_t *answer);
/* Lets go of the entries: as the thread ends, and in a forked child, which gets new ones. */
void regions_leave(struct thread_regions *regions);

#endif
