/*
 * How to count a selection on any one thread: which groups to open, and how their counters add up.
 * It never changes once made, so threads share it.
 */
#ifndef SELF_THREAD_PLAN_H
#define SELF_THREAD_PLAN_H

#include "measure/columns.h"
#include "measure/estimate.h"

#include <linux/perf_event.h>

enum {
    THREAD_PLAN_MOST_MEMBERS = 64, /* of a group */
    THREAD_PLAN_MOST_SUMS = 256
};

struct thread_plan_counter {
    struct perf_event_attr attr;
    const struct event_part *part;
    size_t sum; /* NO_INDEX if nothing needs it */
};

struct thread_plan_group {
    VECTOR(struct thread_plan_counter) members;
    size_t turn;
    bool is_core;
};

/*
 * Counters whose raw counts add up and are scaled as one: an event's parts in one group, and on a
 * hybrid CPU in one group of each core type. Sum N is the first of event N.
 */
struct thread_plan_sum {
    index_list groups;
    /* On core types that lack the event, a group of each turn. Their time is not the sum's. */
    index_list elsewhere;
};

/* A column of the column map, as the sums that it adds up. */
struct thread_plan_column {
    size_t event, turn;
    bool is_copy;
    bool doubts_zero; /* a hypervisor may filter it, so it has no value until it has moved */
    id_list sums;     /* empty if the event is unavailable, or is the duration */
    double scale;
};

struct thread_plan {
    struct arena arena;
    struct machine *machine;
    struct selection selection;
    VECTOR(struct thread_plan_group) groups;
    VECTOR(struct thread_plan_sum) sums;
    VECTOR(struct thread_plan_column) columns;
    struct result result; /* has no rows: it only binds the metrics to the columns */
    size_t turn_count;
    bool allows_pages; /* its core groups may be read in user space */
    struct measurement *trial;
    struct backend *backend;
};

/* Start with the machine, which the plan takes over, and zero the rest. */
int thread_plan_make(struct thread_plan *plan, const struct selection_request *request,
                     enum privilege privilege, tally_error *error);
/* Closes the descriptors of the trial. It is quickest once the real counters are open. */
void thread_plan_end_trial(struct thread_plan *plan);
void thread_plan_free(struct thread_plan *plan);

/* Fails if nothing asked for can be counted, or if `strict`, anything. */
int thread_plan_check(const struct thread_plan *plan, bool strict, tally_error *error);

/* What a sum counted between two of its readings. */
struct reading thread_plan_difference(const struct thread_plan *plan, size_t sum,
                                      struct reading earlier, struct reading later);

#endif
