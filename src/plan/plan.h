/* Places a selection's events on counters, in the fewest time slices. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "plan/selection.h"

enum counter_kind {
    COUNTER_ANY, /* the kernel's choice: software events, and PMUs that the catalog lacks */
    COUNTER_GENERAL,
    COUNTER_FIXED,
    COUNTER_SLOTS_METRIC /* a share of the slots counter */
};

struct placement {
    size_t event, part; /* into the selection */
    enum counter_kind kind;
    unsigned counter;
    uint32_t extra_register; /* the MSR chosen for config1, or 0 */
};

/*
 * Parts of one PMU that count at the same time: one kernel group, its leader first. A part may be
 * in several slices, beside each formula that needs it.
 */
struct slice {
    const char *pmu_name;
    const struct core_type *core; /* NULL outside the core PMUs */
    size_t turn; /* slices that compete for the same counters have different turns */
    VECTOR(struct placement) placements;
};

static inline const struct event_part *placed_part(const struct selection *selection,
                                                   const struct placement *placement)
{
    return &selection->events.items[placement->event].parts.items[placement->part];
}

static inline const struct event_part *slice_part(const struct selection *selection,
                                                  const struct slice *slice, size_t member)
{
    return placed_part(selection, &slice->placements.items[member]);
}

static inline bool slice_is_pinned(const struct selection *selection, const struct slice *slice)
{
    for (size_t member = 0; member < slice->placements.count; member++)
        if (slice_part(selection, slice, member)->pinned)
            return true;
    return false;
}

struct plan {
    VECTOR(struct slice) slices;
    size_t turn_count;   /* 1 if everything counts at once */
    size_t lower_bound;  /* no plan that keeps the same events together has fewer turns */
    string_list reasons; /* why it needs more than one turn */
    /* For each event, why no counter can take it, or NULL. Such an event is in no slice. */
    const char **refusals;
};

struct plan_options {
    bool smt;     /* known to be on, so some events halve the counters */
    bool smt_off; /* known to be off, so a thread has its sibling's counters too */
    bool watchdog;
    uint64_t busy_general, busy_fixed; /* counters that someone else holds */
};

/* The host's state; for a CPU chosen by name, the counters that a thread always has, all free. */
struct plan_options plan_options_of(struct machine *machine);

/* Leaves out unavailable events. */
int plan_make(struct plan *plan, struct arena *arena, const struct selection *selection,
              const struct plan_options *options, tally_error *error);

/*
 * The kernel has the last word: replaces a slice that it refused or starved by smaller ones,
 * keeping formulas together where it can. The first stays in place and the rest are appended.
 * Gives 1 if the slice cannot be made smaller.
 */
int plan_split(struct plan *plan, struct arena *arena, const struct selection *selection,
               size_t slice, const char *reason, tally_error *error);

#endif
