/* The description in a region file: all that a reader needs to turn its sums into a result. */
#ifndef REGION_DESCRIBE_H
#define REGION_DESCRIBE_H

#include "base/buffer.h"
#include "self/thread_plan.h"

/* `metrics` is the list that was asked for, or NULL. */
void describe_plan(struct buffer *description, const struct thread_plan *plan, const char *metrics);
void describe_process(struct buffer *description);
void describe_failure(struct buffer *description, const tally_error *failure);

#endif
