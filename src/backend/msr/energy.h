/* Energy registers, from `energy` records. They are only read, and stand in for Linux's PMUs. */
#ifndef BACKEND_MSR_ENERGY_H
#define BACKEND_MSR_ENERGY_H

#include "backend/msr/threads.h"
#include "event/event.h"

enum {
    ENERGY_WIDTH = 32
};

struct energy_meter {
    struct text name, pmu;
    uint64_t event, address;
    enum sharing sharing;
    unsigned shift; /* from the register's unit to Linux's, 2^-32 J */
};

typedef VECTOR(struct energy_meter) meter_list;

/* Finds those that work, and declares their PMUs to the host where the kernel has none. */
int energy_find(meter_list *meters, struct thread_set *set, tally_error *error);
/* NULL if no meter counts the part. */
const struct energy_meter *energy_meter_of(const meter_list *meters, const struct event_part *part);

#endif
