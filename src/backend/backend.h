/* The one interface to the things that count: perf_event, and the registers themselves. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "plan/plan.h"

/* Where to count: a thread on any CPU, or a CPU for any thread (perhaps of one cgroup). */
struct target {
    int thread; /* 0 for the caller, -1 for any */
    int cpu;    /* -1 for any */
    int cgroup; /* a descriptor of its folder, or -1 */
};

#define TARGET_SELF ((struct target){.thread = 0, .cpu = -1, .cgroup = -1})

/*
 * Totals since the slice was opened, in 64 bits that do not wrap. Times are nanoseconds, and stand
 * still while the group is stopped.
 */
struct reading {
    uint64_t count, enabled, running;
};

/* Why a slice did not open. */
struct refusal {
    size_t placement;  /* the member at fault, or NO_INDEX for the slice as a whole */
    tally_cause cause; /* TALLY_CAUSE_NONE if the failure must end the measurement */
    tally_error error;
};

enum {
    BACKEND_GROUP_LOST = 1
};

struct backend_options {
    bool inherit;       /* follow threads and children */
    bool start_on_exec; /* the target starts its own counters */
};

struct backend;
/* One slice, opened on one target. */
struct backend_group;

struct backend_operations {
    /* Leaves the group stopped. */
    struct backend_group *(*open)(struct backend *backend, const struct selection *selection,
                                  const struct slice *slice, struct target target,
                                  struct refusal *refusal);
    int (*start)(struct backend_group *group, tally_error *error);
    int (*stop)(struct backend_group *group, tally_error *error);
    /*
     * One reading for each placement. Gives BACKEND_GROUP_LOST, and no readings, if the group has
     * been taken off its counters for good.
     */
    int (*read)(struct backend_group *group, struct reading *readings, tally_error *error);
    void (*close)(struct backend_group *group);
    void (*destroy)(struct backend *backend);
};

struct backend {
    const struct backend_operations *operations;
    const char *name;
    bool whole_cpus_only;
    bool needs_rotation;    /* its user must run one turn at a time; perf_event rotates by itself */
    uint64_t longest_sleep; /* nanoseconds between reads before a counter could wrap; 0 for any */
    uint64_t busy_general, busy_fixed; /* for the planner */
    struct backend_options options;    /* for the groups that are opened from now on */
};

struct backend *perf_backend_open(struct machine *machine, tally_error *error);
/* Checks everything that could stop it before it writes anything. */
struct backend *msr_backend_open(struct machine *machine, const id_list *cpus, tally_error *error);

#endif
