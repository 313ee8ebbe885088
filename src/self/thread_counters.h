/* A plan's counters, open on one thread. Calls that can fail give 0 or an errno value. */
#ifndef SELF_THREAD_COUNTERS_H
#define SELF_THREAD_COUNTERS_H

#include "self/page.h"
#include "self/thread_plan.h"

struct open_counter {
    counter_page *page; /* NULL unless it is read in user space */
    uint64_t base;      /* taken off its count */
    uint32_t sum;
    uint32_t adds;   /* to what an earlier counter of the sum gave */
    uint64_t missed; /* its group's enabled less running time, at the last reset */
    uint64_t id;     /* the kernel's */
    int descriptor;
    bool is_needed;
};

struct open_group {
    struct open_counter *members;
    size_t count;
    uint64_t enabled, running; /* at the last reset */
};

struct thread_counters {
    /* Those that have pages come first in both arrays. */
    struct open_counter *counters, *paged_end;
    struct open_group *unpaged, *groups_end, *groups;
    size_t counter_count;
    size_t *origins; /* the plan's index of each group */
    const struct thread_plan *plan;
    /* For trying the pages, on what may be a small stack. */
    struct reading *trial_readings;
    uint64_t *trial_counts;
};

/* Only allocates, so that the rest can run where allocation cannot. False when memory runs out. */
bool thread_counters_make(struct thread_counters *thread, struct arena *arena,
                          const struct thread_plan *plan);
/* Opens the groups, stopped, on the calling thread, with numbers below the limit. */
int thread_counters_open(struct thread_counters *thread, bool with_pages, int descriptor_limit,
                         tally_error *error);
/* A forked child has the descriptors, but no pages to unmap. */
void thread_counters_close(struct thread_counters *thread, bool unmap);
/* Leaves the pages, for a thread that may be reading them. */
void thread_counters_close_descriptors(struct thread_counters *thread);

/* Runs the groups of a turn, or of all for NO_INDEX, and stops the others. */
int thread_counters_run(struct thread_counters *thread, size_t turn);
int thread_counters_stop(struct thread_counters *thread);
int thread_counters_reset(struct thread_counters *thread);
/* Makes every later count of the sum that much smaller. */
void thread_counters_discount(struct thread_counters *thread, size_t sum, uint64_t amount);

/* One reading for each sum, from the kernel. Any thread may call it. */
int thread_counters_read(const struct thread_counters *thread, struct reading *readings);

static inline bool thread_counters_has_pages(const struct thread_counters *thread)
{
    return thread->paged_end != thread->counters;
}

bool thread_counters_count_unpaged(const struct thread_counters *thread, uint64_t *counts);

ALWAYS_INLINE void counter_store(const struct open_counter *counter, uint64_t count,
                                 uint64_t *counts)
{
    count -= counter->base;
    if (UNLIKELY(counter->adds))
        count += counts[counter->sum];
    counts[counter->sum] = count;
}

ALWAYS_INLINE bool thread_counters_count_paged(const struct thread_counters *thread,
                                               uint64_t *counts)
{
    cpu_finish_instructions();
    const struct open_counter *end = thread->paged_end;
    for (const struct open_counter *counter = thread->counters; counter < end; counter++) {
        uint64_t count, missed;
        if (UNLIKELY(!page_read(counter->page, cpu_read_counter, &count, &missed)) ||
            UNLIKELY(missed != counter->missed))
            return false;
        counter_store(counter, count, counts);
    }
    return true;
}

/*
 * The quickest way to a count for each sum that has counters, for the counted thread alone. False,
 * and thread_counters_read must be used, unless every group has run all the time since the last
 * reset.
 */
ALWAYS_INLINE bool thread_counters_count(const struct thread_counters *thread, uint64_t *counts)
{
    return thread_counters_count_paged(thread, counts) &&
           (thread->unpaged == thread->groups_end || thread_counters_count_unpaged(thread, counts));
}

/* Whether thread_counters_count can work at all: it takes each sum from one group. */
bool thread_counters_counts_quickly(const struct thread_counters *thread);

/* What an errno value of these calls means to a user. */
const char *thread_counters_failure_reason(int code);

#endif
