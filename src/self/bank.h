/* A recipe's counters, open on one thread. Calls that can fail give 0 or an errno value. */
#ifndef SELF_BANK_H
#define SELF_BANK_H

#include "self/page.h"
#include "self/recipe.h"

struct bank_counter {
    counter_page *page; /* NULL unless it is read in user space */
    uint64_t base;      /* taken off its count */
    uint32_t sum;
    uint32_t adds;   /* to what an earlier counter of the sum gave */
    uint64_t missed; /* its group's enabled less running time, at the last reset */
    uint64_t id;     /* the kernel's */
    int descriptor;
    bool is_needed;
};

struct bank_group {
    struct bank_counter *members;
    size_t count;
    uint64_t enabled, running; /* at the last reset */
};

struct bank {
    /* Those that have pages come first in both arrays. */
    struct bank_counter *counters, *paged_end;
    struct bank_group *unpaged, *groups_end, *groups;
    size_t counter_count;
    size_t *origins; /* the recipe's index of each group */
    const struct recipe *recipe;
    /* For trying the pages, on what may be a small stack. */
    struct reading *trial_readings;
    uint64_t *trial_counts;
};

/* Only allocates, so that the rest can run where allocation cannot. False when memory runs out. */
bool bank_make(struct bank *bank, struct arena *arena, const struct recipe *recipe);
/* Opens the groups, stopped, on the calling thread. `error` may be NULL. */
int bank_open(struct bank *bank, bool with_pages, tally_error *error);
/* A forked child has the descriptors, but not the pages. */
void bank_close(struct bank *bank, bool after_fork);

/* Runs the groups of a turn, or of all for NO_INDEX, and stops the others. */
int bank_run(struct bank *bank, size_t turn);
int bank_stop(struct bank *bank);
int bank_reset(struct bank *bank);
/* Makes every later count of the sum that much smaller. */
void bank_discount(struct bank *bank, size_t sum, uint64_t amount);

/* One reading for each sum, from the kernel. Any thread may call it. */
int bank_read(const struct bank *bank, struct reading *readings);

static inline bool bank_has_pages(const struct bank *bank)
{
    return bank->paged_end != bank->counters;
}

bool bank_count_unpaged(const struct bank *bank, uint64_t *counts);

ALWAYS_INLINE void bank_store(const struct bank_counter *counter, uint64_t count, uint64_t *counts)
{
    count -= counter->base;
    if (UNLIKELY(counter->adds))
        count += counts[counter->sum];
    counts[counter->sum] = count;
}

ALWAYS_INLINE bool bank_count_paged(const struct bank *bank, uint64_t *counts)
{
    cpu_finish_instructions();
    const struct bank_counter *end = bank->paged_end;
    for (const struct bank_counter *counter = bank->counters; counter < end; counter++) {
        uint64_t count, missed;
        if (UNLIKELY(!page_read(counter->page, cpu_read_counter, &count, &missed)) ||
            UNLIKELY(missed != counter->missed))
            return false;
        bank_store(counter, count, counts);
    }
    return true;
}

/*
 * The quickest way to a count for each sum that has counters, for the counted thread alone. False,
 * and bank_read must be used, unless every group has run all the time since the last reset.
 */
ALWAYS_INLINE bool bank_count(const struct bank *bank, uint64_t *counts)
{
    return bank_count_paged(bank, counts) &&
           (bank->unpaged == bank->groups_end || bank_count_unpaged(bank, counts));
}

/* Whether bank_count can work at all: it takes each sum from one group. */
bool bank_counts_quickly(const struct bank *bank);

/* What an errno value of these calls means to a user. */
const char *bank_failure_reason(int code);

#endif
