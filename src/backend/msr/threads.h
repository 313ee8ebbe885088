/* The hardware threads whose registers a run holds. */
#ifndef BACKEND_MSR_THREADS_H
#define BACKEND_MSR_THREADS_H

#include "backend/msr/journal.h"
#include "backend/msr/layout.h"
#include "base/value.h"

struct msr_thread {
    struct journal journal;
    const struct register_layout *layout;
    struct cpu_place place;
    bool chosen;                       /* and not merely a neighbour that shares a register */
    bool wide_writes;                  /* a general counter takes all of its bits */
    uint64_t busy_general, busy_fixed; /* enabled by others when the run began, or out of reach */
};

struct thread_set {
    struct machine *machine;
    struct arena arena;
    VECTOR(struct register_layout) layouts; /* one for each core type */
    VECTOR(struct msr_thread *) threads;
};

/* Checks every CPU before it writes to any. Close the set even if this fails. */
int threads_open(struct thread_set *set, struct machine *machine, const id_list *cpus,
                 tally_error *error);
/* Takes hold of the CPU if the run does not have it yet. NULL on failure. */
struct msr_thread *threads_get(struct thread_set *set, int cpu, tally_error *error);
/* Restores the registers. */
int threads_close(struct thread_set *set, tally_error *error);

/* Whether two CPUs read the same number from a counter that is shared in that way. */
bool places_share(struct cpu_place left, struct cpu_place right, enum sharing sharing);

static inline int thread_cpu(const struct msr_thread *thread)
{
    return thread->journal.device.cpu;
}

#endif
