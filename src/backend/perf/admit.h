/* Decides by real opens which events this user can count, and at which privilege. */
#ifndef BACKEND_PERF_ADMIT_H
#define BACKEND_PERF_ADMIT_H

#include "backend/backend.h"
#include "backend/perf/vm_filter.h"

/* Set the first three, and zero the rest. */
struct perf_admission {
    struct machine *machine;
    struct arena *arena; /* for new names and reasons */
    struct target target;
    id_list held; /* the kernel takes milliseconds over the last close of some events */
    struct vm_filter filter;
};

/*
 * An `event_admitter`, whose context is a perf_admission. It tries the event alone on the target.
 * One that opens only for user mode is narrowed, and renamed with ":u", where that keeps its
 * meaning. One that cannot be counted becomes unavailable.
 */
int perf_admit_event(void *context, struct event *event, tally_error *error);
/* Closes the descriptors that it held. This is quickest once the real counters are open. */
void perf_admission_end(struct perf_admission *admission);

#endif
