/*
 * The times of a cgroup's events come from one clock for each cgroup and CPU, which Linux gets
 * wrong in three ways. A dummy event beside each group puts them right.
 *
 * From 6.12 the clock starts only at a switch between cgroups. Until then it stands still, but
 * leaps to the present whenever an event is enabled, as winding does to the dummy.
 *
 * If earlier counting ended with the cgroup on the CPU, the clock runs on until the cgroup has come
 * and gone again. That absence looks like a wait for a counter, but the dummy shows it too.
 *
 * Before 6.2 the PMUs switch cgroups one by one, the last enabled first, and seem to wait while the
 * rest follow. So hardware groups start first, and winding makes the dummy's PMU the last enabled.
 */
#ifndef BACKEND_PERF_CGROUP_CLOCK_H
#define BACKEND_PERF_CGROUP_CLOCK_H

#include "backend/backend.h"

struct cgroup_clock {
    int dummy;       /* -1 if the target is no cgroup, and then the calls below do nothing */
    uint64_t paused; /* the group's time enabled but not running, as the kernel has it */
    uint64_t absent; /* the same for the dummy */
    uint64_t credit; /* absence that the group has yet to see */
    uint64_t waited; /* what absence does not explain of the pause */
};

#define NO_CGROUP_CLOCK ((struct cgroup_clock){.dummy = -1})

/* Each call that returns an int gives 0, or -1 and errno. */
int cgroup_clock_open(struct cgroup_clock *clock, struct target target);
void cgroup_clock_close(const struct cgroup_clock *clock);

/* Start it before its group and stop it afterwards, so that it sees all of the group's time. */
int cgroup_clock_start(const struct cgroup_clock *clock);
int cgroup_clock_stop(const struct cgroup_clock *clock);

/* Wind it once the group has started, and before the running group is read or stopped. */
int cgroup_clock_wind(const struct cgroup_clock *clock);

/* Takes the cgroup's absence out of the group's times, which have just been read. */
int cgroup_clock_correct(struct cgroup_clock *clock, uint64_t *enabled, uint64_t running);

#endif
