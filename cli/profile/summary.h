/* Sums the recorded stacks by function and by line. */
#ifndef PROFILE_SUMMARY_H
#define PROFILE_SUMMARY_H

#include "profile/profile.h"

/* The functions must have been named. */
struct summary summary_of(struct profile *profile, size_t event);

struct call_node {
    size_t parent; /* an earlier node, or NO_INDEX */
    size_t function;
    struct amount self;
};

typedef VECTOR(struct call_node) call_tree;

/* The event's stacks, merged by function from the root. */
call_tree call_tree_of(const struct profile *profile, size_t event, struct arena *arena);

#endif
