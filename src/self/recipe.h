/*
 * How to count a selection on any one thread: which groups to open, and how their counters add up.
 * It never changes once made, so threads share it.
 */
#ifndef SELF_RECIPE_H
#define SELF_RECIPE_H

#include "backend/backend.h"

#include <linux/perf_event.h>

enum {
    RECIPE_MOST_MEMBERS = 64, /* of a group */
    RECIPE_MOST_SUMS = 256
};

struct recipe_counter {
    struct perf_event_attr attr;
    const struct event_part *part;
    size_t sum; /* NO_INDEX if nothing needs it */
};

struct recipe_group {
    VECTOR(struct recipe_counter) members;
    size_t turn;
    bool is_core;
};

/*
 * Counters whose raw counts add up and are scaled as one: an event's parts in one group, and on a
 * hybrid CPU in one group of each core type. Sum N is the first of event N.
 */
struct recipe_sum {
    index_list groups;
    /* On core types that lack the event, a group of each turn. Their time is not the sum's. */
    index_list elsewhere;
};

/* An event's total, or its count in one of several turns. The totals come first, in order. */
struct recipe_column {
    size_t event;
    size_t turn; /* NO_INDEX if it is counted in several, or all the time */
    bool is_copy;
    id_list sums; /* empty if the event is unavailable, or is the duration */
    double scale;
};

struct recipe {
    struct arena arena;
    struct machine *machine;
    struct selection selection;
    VECTOR(struct recipe_group) groups;
    VECTOR(struct recipe_sum) sums;
    VECTOR(struct recipe_column) columns;
    size_t turn_count;
    bool allows_pages; /* its core groups may be read in user space */
    struct measurement *trial;
    struct backend *backend;
};

/* Start with the machine, which the recipe takes over, and zero the rest. */
int recipe_make(struct recipe *recipe, const struct selection_request *request,
                enum privilege privilege, tally_error *error);
/* Closes the descriptors of the trial. It is quickest once the real counters are open. */
void recipe_end_trial(struct recipe *recipe);
void recipe_free(struct recipe *recipe);

/* Fails if nothing asked for can be counted, or if `strict`, anything. */
int recipe_check(const struct recipe *recipe, bool strict, tally_error *error);

/* What a sum counted between two of its readings. */
struct reading recipe_difference(const struct recipe *recipe, size_t sum, struct reading earlier,
                                 struct reading later);
/* The count, scaled up if the counter ran for part of the time. */
struct value reading_value(struct reading reading);

#endif
