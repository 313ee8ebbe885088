/*
 * A hypervisor may allow only some events. The others open, run and stay at 0, and nothing in the
 * guest lists them. So events are tried on a little work that must cause some of them.
 */
#ifndef BACKEND_PERF_VM_FILTER_H
#define BACKEND_PERF_VM_FILTER_H

#include "event/event.h"

/* Why a part with `doubts_zero` has no value until it has moved. */
#define DOUBTFUL_ZERO                                                                              \
    "it stayed at 0, and so do the events that this virtual machine's hypervisor filters; 'tally " \
    "doctor' names some"

/* A zeroed struct has not looked yet. */
struct vm_filter {
    bool is_known;
    event_list filtered; /* the events that the work must cause, and that stayed at 0 */
};

/* Fills `filtered`, once. It stays empty outside a virtual machine. */
int vm_filter_find(struct vm_filter *filter, struct machine *machine, struct arena *arena,
                   tally_error *error);
/* Refuses an event that is known to be filtered, and sets `doubts_zero` of one that may be. */
int vm_filter_check(struct vm_filter *filter, struct machine *machine, struct arena *arena,
                    struct event *event, tally_error *error);

#endif
