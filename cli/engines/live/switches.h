/*
 * Context switches happen in the kernel, where most users may not count. For a command, the kernel
 * hands out the same number with its exit status.
 */
#ifndef ENGINES_LIVE_SWITCHES_H
#define ENGINES_LIVE_SWITCHES_H

#include "plan/selection.h"
#include "run/driver.h"

/* Keeps the event from the kernel, if it counts switches and the kernel would refuse it. */
void switches_admit(struct event *event);
bool switches_cover(const struct event *event);
/* Once the command has ended. */
struct value switches_count(const struct job *job);

#endif
