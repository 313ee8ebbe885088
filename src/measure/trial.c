/*
 * A driver accepts a group by checking it against an empty PMU, blind to the watchdog and to other
 * users. So each slice is run for a moment, and split if it is refused or never gets on.
 */
#include "backend/perf/syscall.h"
#include "base/clock.h"
#include "measure/affinity.h"
#include "measure/state.h"

/* Long enough for the kernel to rotate past other users' groups. */
#define PATIENCE (25 * NANOSECONDS_PER_MILLISECOND)

enum verdict {
    TRIAL_FAILED = -1,
    TRIAL_PASSED,
    TRIAL_SPLIT,
    TRIAL_EVENT_REFUSED,
    TRIAL_DROPPED
};

struct trial {
    struct measurement *measurement;
    struct backend *backend;
    struct selection *selection;
    bool hopeful; /* the plan is dropped at its first refusal, without a wait */
    VECTOR(struct backend_group *) kept; /* they take counters from the slices tried after them */
};

static bool keeps_its_counters(const struct trial *trial, const struct slice *slice)
{
    return slice_is_pinned(trial->selection, slice) ||
           slice_part(trial->selection, slice, 0)->kind == PMU_BREAKPOINT;
}

static bool needs_trial(const struct trial *trial, const struct slice *slice)
{
    enum pmu_kind kind = slice_part(trial->selection, slice, 0)->kind;
    if (trial->backend->whole_cpus_only || keeps_its_counters(trial, slice))
        return true;
    return kind == PMU_CORE || kind == PMU_UNCORE ||
           (kind == PMU_THREAD && slice->placements.count > 1);
}

/* Whether the group gets on its counters. If not, `refusal` says why. */
static bool runs(struct trial *trial, struct backend_group *group, struct reading *readings,
                 struct refusal *refusal)
{
    const struct backend_operations *operations = trial->backend->operations;
    *refusal = (struct refusal){.placement = NO_INDEX, .cause = TALLY_CAUSE_NOT_COUNTED};
    error_format(&refusal->error, EBUSY,
                 "the kernel never ran it, since the watchdog or another program holds counters");
    if (operations->start(group, &refusal->error))
        return false;
    uint64_t deadline = clock_nanoseconds() + PATIENCE;
    while (!operations->read(group, readings, &refusal->error)) {
        if (readings[0].running || trial->hopeful)
            return readings[0].running;
        /* Time for which this thread was kept waiting does not count. */
        if (clock_nanoseconds() > deadline &&
            (!readings[0].enabled || readings[0].enabled > PATIENCE))
            break;
    }
    return false;
}

static int act_on_refusal(struct trial *trial, size_t index, const struct refusal *refusal,
                          tally_error *error)
{
    struct measurement *measurement = trial->measurement;
    if (refusal->cause == TALLY_CAUSE_NONE)
        return FAIL(error, refusal->error.code, "%s", refusal->error.message);
    if (trial->hopeful)
        return TRIAL_DROPPED;
    size_t member = refusal->placement;
    if (member == NO_INDEX) {
        const char *reason = arena_string(&measurement->arena, refusal->error.message);
        int unsplit = reason ? plan_split(&measurement->plan, &measurement->arena, trial->selection,
                                          index, reason, error)
                             : FAIL_NO_MEMORY(error);
        if (unsplit <= 0)
            return unsplit ? TRIAL_FAILED : TRIAL_SPLIT;
        member = measurement->plan.slices.items[index].placements.count - 1;
    }
    size_t event = measurement->plan.slices.items[index].placements.items[member].event;
    if (event_refuse(&trial->selection->events.items[event], measurement->lasting, refusal->cause,
                     refusal->error.message, error))
        return TRIAL_FAILED;
    return TRIAL_EVENT_REFUSED;
}

static int try_on(struct trial *trial, size_t index, struct target target, bool can_run,
                  tally_error *error)
{
    struct arena *arena = &trial->measurement->arena;
    const struct slice *slice = &trial->measurement->plan.slices.items[index];
    const struct backend_operations *operations = trial->backend->operations;
    struct reading *readings = ARENA_NEW(arena, struct reading, slice->placements.count);
    if (!readings || !VECTOR_RESERVE(arena, &trial->kept, 1))
        return FAIL_NO_MEMORY(error);
    struct refusal refusal;
    struct backend_group *group =
        operations->open(trial->backend, trial->selection, slice, target, &refusal);
    bool passed = group && (!can_run || runs(trial, group, readings, &refusal));
    if (passed && keeps_its_counters(trial, slice))
        VECTOR_PUSH(arena, &trial->kept, group);
    else if (group)
        operations->close(group);
    return passed ? TRIAL_PASSED : act_on_refusal(trial, index, &refusal, error);
}

static int try_slice(struct trial *trial, size_t index, tally_error *error)
{
    struct measurement *measurement = trial->measurement;
    const struct event_part *leader =
        slice_part(trial->selection, &measurement->plan.slices.items[index], 0);
    cell_list cells = {0};
    if (layout_cells(measurement, leader, &cells, error))
        return TRIAL_FAILED;
    if (cells.count)
        return try_on(trial, index, (struct target){-1, cells.items[0].target.cpu, -1}, true,
                      error);
    if (!counts_threads(measurement))
        return TRIAL_PASSED;
    if (measurement->core_pmus.count < 2 || leader->kind != PMU_CORE || !leader->pmu)
        return try_on(trial, index, TARGET_SELF, true, error);
    struct affinity home;
    bool visiting = affinity_visit(&leader->pmu->cpus, &home);
    int verdict = try_on(trial, index, TARGET_SELF, visiting, error);
    if (visiting)
        affinity_return(&home);
    return verdict;
}

static int try_slices(struct trial *trial, bool keepers, tally_error *error)
{
    const struct plan *plan = &trial->measurement->plan;
    int verdict = TRIAL_PASSED;
    for (size_t i = 0; verdict == TRIAL_PASSED && i < plan->slices.count; i++)
        if (keeps_its_counters(trial, &plan->slices.items[i]) == keepers &&
            needs_trial(trial, &plan->slices.items[i]))
            verdict = try_slice(trial, i, error);
    return verdict;
}

static int try_plan(struct trial *trial, tally_error *error)
{
    int verdict = try_slices(trial, true, error);
    if (verdict == TRIAL_PASSED)
        verdict = try_slices(trial, false, error);
    while (trial->kept.count)
        trial->backend->operations->close(trial->kept.items[--trial->kept.count]);
    return verdict;
}

bool selection_uses_core_pmu(const struct selection *selection)
{
    VECTOR_EACH (event, &selection->events)
        VECTOR_EACH (part, &event->parts)
            if (part->kind == PMU_CORE)
                return true;
    return false;
}

/*
 * Some watchdogs use no counter, and nothing in /proc tells them apart. So where the watchdog would
 * cost a turn, a plan that ignores it gets one chance.
 */
static int hope_for_all_counters(struct trial *trial, struct plan_options options,
                                 tally_error *error)
{
    struct measurement *measurement = trial->measurement;
    struct plan cautious = measurement->plan;
    options.watchdog = false;
    if (plan_make(&measurement->plan, &measurement->arena, trial->selection, &options, error))
        return -1;
    trial->hopeful = true;
    int verdict =
        measurement->plan.turn_count < cautious.turn_count ? try_plan(trial, error) : TRIAL_DROPPED;
    trial->hopeful = false;
    if (verdict != TRIAL_PASSED)
        measurement->plan = cautious;
    return verdict == TRIAL_FAILED ? -1 : 0;
}

static int make_plan(struct trial *trial, tally_error *error)
{
    struct measurement *measurement = trial->measurement;
    struct machine *machine = measurement->request.machine;
    struct plan_options options = {0};
    if (selection_uses_core_pmu(trial->selection)) {
        options = plan_options_of(machine);
        if (counts_threads(measurement))
            measurement->core_pmus = host_core_pmus(machine->host);
    }
    /* A back end that reads the registers finds the watchdog's counter among the busy ones. */
    options.watchdog &= !trial->backend->whole_cpus_only;
    options.busy_general |= trial->backend->busy_general;
    options.busy_fixed |= trial->backend->busy_fixed;
    measurement->plan = (struct plan){0};
    if (plan_make(&measurement->plan, &measurement->arena, trial->selection, &options, error))
        return -1;
    if (options.watchdog && measurement->plan.turn_count > 1 &&
        hope_for_all_counters(trial, options, error))
        return -1;
    const char **refusals = measurement->plan.refusals;
    for (size_t i = 0; i < trial->selection->events.count; i++)
        if (refusals[i] && event_refuse(&trial->selection->events.items[i], measurement->lasting,
                                        TALLY_CAUSE_UNSUPPORTED, refusals[i], error))
            return -1;
    return 0;
}

int trial_plan(struct measurement *measurement, tally_error *error)
{
    struct trial trial = {.measurement = measurement,
                          .backend = measurement->request.backend,
                          .selection = measurement->request.selection};
    trial.backend->options = (struct backend_options){0};
    int verdict = TRIAL_EVENT_REFUSED;
    while (verdict > TRIAL_PASSED) {
        if (verdict == TRIAL_EVENT_REFUSED && make_plan(&trial, error))
            return -1;
        verdict = try_plan(&trial, error);
    }
    return verdict;
}
