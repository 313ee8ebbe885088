/*
 * Context switches happen in the kernel, where most users may not count. For a command, the kernel
 * hands out the same number with its exit status.
 */
#ifndef ENGINES_LIVE_SWITCHES_H
#define ENGINES_LIVE_SWITCHES_H

#include "plan/selection.h"
#include "run/launch.h"

struct switch_fallback {
    index_list events; /* those that it stands in for */
    int witness;
};

/* Before the events are admitted, and after. */
void switches_find(struct switch_fallback *fallback, struct arena *arena,
                   const struct selection *selection);
void switches_keep_denied(struct switch_fallback *fallback, const struct selection *selection);
bool switches_cover(const struct switch_fallback *fallback, size_t event);

/* While the command is held. */
void switches_begin(struct switch_fallback *fallback, const struct launch *launch);
/* Once it has ended, or been cancelled. */
struct value switches_end(struct switch_fallback *fallback, const struct launch *launch);

#endif
