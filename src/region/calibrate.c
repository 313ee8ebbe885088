/* Measures what markers cost, by running them as a program would on a thread that keeps nothing. */
#include "region/thread.h"

#include <stdlib.h>

#define OUTER "\001outer"
#define INNER "\001inner"

enum {
    TRIALS = 7
};

enum experiment {
    EMPTY,
    EMPTY_BY_NAME,
    OVERLAPPING,
    NESTED,
    NESTED_NEW_BEGIN,
    NESTED_NEW_END,
    NESTED_BEGIN_BY_NAME,
    NESTED_END_BY_NAME,
    EXPERIMENT_COUNT
};

static const struct marker_cost no_costs[THREAD_PLAN_MOST_SUMS + 1];
static const struct marker_cost
    *_Atomic costs_of_mode[THREAD_MODE_COUNT][2]; /* without pages, and with */

/* A marker at a site that no thread has used. */
#define FIRST_USE(kind, site)                                                                      \
    if (TALLY_WANTED_())                                                                           \
    tally_site_mark(site, kind)

/* The asm keeps the last marker from becoming a tail call, with an epilogue before it. */
#define EXPERIMENT(name, markers)                                                                  \
    static void name(tally_site *fresh __attribute__((unused)))                                    \
    {                                                                                              \
        markers;                                                                                   \
        __asm__ volatile("");                                                                      \
    }
#define IN_OUTER(begin, end)                                                                       \
    TALLY_BEGIN(OUTER);                                                                            \
    begin;                                                                                         \
    end;                                                                                           \
    TALLY_END(OUTER)

EXPERIMENT(empty, TALLY_BEGIN(OUTER); TALLY_END(OUTER))
EXPERIMENT(empty_by_name, tally_region_begin(OUTER); tally_region_end(OUTER))
EXPERIMENT(overlapping, IN_OUTER(TALLY_BEGIN(INNER), (void)0); TALLY_END(INNER))
EXPERIMENT(nested, IN_OUTER(TALLY_BEGIN(INNER), TALLY_END(INNER)))
EXPERIMENT(nested_new_begin, IN_OUTER(FIRST_USE(MARKER_BEGIN, fresh), TALLY_END(INNER)))
EXPERIMENT(nested_new_end, IN_OUTER(TALLY_BEGIN(INNER), FIRST_USE(MARKER_END, fresh)))
EXPERIMENT(nested_begin_by_name, IN_OUTER(tally_region_begin(INNER), TALLY_END(INNER)))
EXPERIMENT(nested_end_by_name, IN_OUTER(TALLY_BEGIN(INNER), tally_region_end(INNER)))

static void (*const experiments[EXPERIMENT_COUNT])(tally_site *fresh) = {
    empty,          empty_by_name,        overlapping,       nested, nested_new_begin,
    nested_new_end, nested_begin_by_name, nested_end_by_name};

/* What the trials of an experiment gave for one sum, in order. */
struct outcomes {
    int64_t counts[TRIALS];
    size_t count;
};

static void add_outcome(struct outcomes *outcomes, int64_t count)
{
    if (outcomes->count == TRIALS)
        return;
    size_t i = outcomes->count++;
    for (; i && outcomes->counts[i - 1] > count; i--)
        outcomes->counts[i] = outcomes->counts[i - 1];
    outcomes->counts[i] = count;
}

struct calibration {
    struct region_thread *thread;
    enum thread_mode mode;
    struct thread_region *outer;
    struct outcomes (*outcomes)[EXPERIMENT_COUNT]; /* for each sum, then the ticks */
};

static void run_trial(struct calibration *calibration, enum experiment experiment)
{
    struct region_thread *thread = calibration->thread;
    struct region_record *record = calibration->outer->record;
    if (thread->mode != calibration->mode)
        return;
    memset(record, 0, region_record_size(thread->sum_count));
    experiments[experiment](&(tally_site){INNER, 0});
    if (thread->mode != calibration->mode)
        return;
    for (size_t i = 0; i < thread->sum_count; i++) {
        const struct region_total *total = &record->totals[i];
        if (thread->mode != THREAD_TIMES || (total->running && total->running >= total->enabled))
            add_outcome(&calibration->outcomes[i][experiment], (int64_t)total->count);
    }
    add_outcome(&calibration->outcomes[thread->sum_count][experiment], (int64_t)record->ticks);
}

static void run_experiments(struct calibration *calibration)
{
    for (int trial = 0; trial < TRIALS; trial++)
        for (enum experiment experiment = 0; experiment < EXPERIMENT_COUNT; experiment++)
            run_trial(calibration, experiment);
}

/* Events that take turns are measured one turn at a time. */
static void run_turns(struct calibration *calibration)
{
    struct thread_counters *counters = calibration->thread->counters;
    if (counters->plan->turn_count <= 1 || calibration->mode == THREAD_BLIND) {
        run_experiments(calibration);
        return;
    }
    for (size_t turn = 0; turn < counters->plan->turn_count; turn++)
        if (!thread_counters_stop(counters) && !thread_counters_run(counters, turn))
            run_experiments(calibration);
    thread_counters_run(counters, NO_INDEX);
}

/* False if some experiment never had the sum on its counter. */
static bool derive(const struct outcomes *outcomes, struct marker_cost *cost)
{
    int64_t median[EXPERIMENT_COUNT];
    for (enum experiment i = 0; i < EXPERIMENT_COUNT; i++) {
        if (!outcomes[i].count)
            return false;
        median[i] = outcomes[i].counts[(outcomes[i].count - 1) / 2];
    }
    int64_t base = median[NESTED];
    *cost = (struct marker_cost){
        .own = {median[EMPTY], median[EMPTY_BY_NAME]},
        .outer = {median[OVERLAPPING] - median[EMPTY], base - median[OVERLAPPING]},
        .detour = {{median[NESTED_NEW_BEGIN] - base, median[NESTED_NEW_END] - base},
                   {median[NESTED_BEGIN_BY_NAME] - base, median[NESTED_END_BY_NAME] - base}}};
    return true;
}

/* Gives whether the costs are complete, and so good for other threads. */
static bool measure(const struct region_thread *model, struct region_thread *thread,
                    struct marker_cost *costs)
{
    thread->counters = model->counters;
    thread->mode = model->mode;
    thread->costs = no_costs;
    thread->is_calibrating = true;
    struct calibration calibration = {
        thread, thread->mode, thread_find(thread, &(tally_site){OUTER, 0}),
        arena_array(&thread->arena, thread->sum_count + 1, sizeof *calibration.outcomes)};
    if (!calibration.outer || !calibration.outcomes)
        return false;
    struct region_thread *previous = current_thread;
    current_thread = thread;
    for (enum experiment experiment = 0; experiment < EXPERIMENT_COUNT; experiment++)
        experiments[experiment](&(tally_site){INNER, 0});
    run_turns(&calibration);
    current_thread = previous;
    const struct thread_plan *plan = thread->counters->plan;
    bool complete = true;
    for (size_t i = 0; i <= thread->sum_count; i++)
        complete &= derive(calibration.outcomes[i], &costs[i]) ||
                    (i < thread->sum_count && !plan->sums.items[i].groups.count);
    return complete;
}

void calibrate_forget(void)
{
    for (enum thread_mode mode = 0; mode < THREAD_MODE_COUNT; mode++)
        for (int has_pages = 0; has_pages < 2; has_pages++)
            free((void *)atomic_exchange(&costs_of_mode[mode][has_pages], NULL));
}

const struct marker_cost *calibrate(struct region_thread *thread)
{
    const struct marker_cost *_Atomic *place =
        &costs_of_mode[thread->mode][thread_counters_has_pages(thread->counters)];
    const struct marker_cost *shared = *place;
    if (shared)
        return shared;
    size_t size = (thread->sum_count + 1) * sizeof *shared;
    struct marker_cost *costs = arena_array(&thread->arena, 1, size);
    struct region_thread *stand_in = costs ? thread_new(thread->sum_count) : NULL;
    if (!stand_in)
        return no_costs;
    struct marker_cost *copy = measure(thread, stand_in, costs) ? malloc(size) : NULL;
    thread_free(stand_in);
    if (copy && !atomic_compare_exchange_strong(place, &shared, memcpy(copy, costs, size)))
        free(copy);
    return costs;
}
