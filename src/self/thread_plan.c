#include "self/thread_plan.h"

#include "backend/perf/syscall.h"
#include "measure/countable.h"
#include "measure/estimate.h"
#include "measure/measurement.h"

/* In config1 of Arm's PMU. */
enum {
    ARM_LONG_COUNTER = 1,
    ARM_USER_READS = 2
};

static const char *unfit_for_a_thread(const struct event *event)
{
    if (event->tool && event->tool != TOOL_DURATION)
        return "it is known only for a whole command; use task-clock";
    VECTOR_EACH (part, &event->parts) {
        if (part->kind == PMU_UNCORE)
            return "it counts a whole socket and cannot follow a thread; use 'tally stat -a'";
        if (part->kind == PMU_THREAD && part->pmu->lists_cpus)
            return "cpu= needs a counter on each of those CPUs; use 'tally stat'";
        if (part->scale != event->parts.items[0].scale)
            return "its parts have different units; name them one by one";
    }
    return NULL;
}

static int admit_for_a_thread(void *arena, struct event *event, tally_error *error)
{
    const char *reason = unfit_for_a_thread(event);
    return reason ? event_refuse(event, arena, TALLY_CAUSE_UNSUPPORTED, reason, error) : 0;
}

/* Top-down's counters give packed fractions to a direct read. */
static bool is_readable(const struct event_part *part)
{
#ifdef __aarch64__
    if (part->config1 & ARM_LONG_COUNTER)
        return false;
#endif
    return !part->constraints.needs_slots && !part->constraints.is_slots;
}

static struct thread_plan_counter counter_for(const struct event_part *part)
{
    struct thread_plan_counter counter = {.part = part, .sum = NO_INDEX};
    perf_attr_of(part, &counter.attr);
    counter.attr.read_format = READ_FORMAT_TIMED_GROUP;
    counter.attr.precise_ip = 0;
    counter.attr.pinned = false;
#ifdef __aarch64__
    if (part->kind == PMU_CORE && is_readable(part))
        counter.attr.config1 |= ARM_USER_READS;
#endif
    return counter;
}

static int add_group(struct thread_plan *plan, const struct slice *slice, tally_error *error)
{
    if (slice->placements.count > THREAD_PLAN_MOST_MEMBERS)
        return FAIL(error, E2BIG, "a thread can count %d %s events at most; name fewer",
                    THREAD_PLAN_MOST_MEMBERS, slice->pmu_name);
    struct thread_plan_group group = {.turn = slice->turn};
    VECTOR_EACH (placement, &slice->placements) {
        const struct event_part *part = placed_part(&plan->selection, placement);
        if (!VECTOR_PUSH(&plan->arena, &group.members, counter_for(part)))
            return FAIL_NO_MEMORY(error);
        /* The leader starts, stops and pins the whole group. */
        group.members.items[0].attr.disabled = true;
        group.members.items[0].attr.pinned |= part->pinned;
        group.is_core |= part->kind == PMU_CORE;
        /* A thread that moves to another core type may find no such counter there. */
        if (part->kind == PMU_CORE &&
            (!is_readable(part) || host_core_pmus(plan->machine->host).count > 1))
            plan->allows_pages = false;
    }
    return VECTOR_PUSH(&plan->arena, &plan->groups, group) ? 0 : FAIL_NO_MEMORY(error);
}

static const struct core_type *core_of(const struct thread_plan *plan, size_t group)
{
    return plan->groups.items[group].members.items[0].part->core;
}

static bool lacks_core_type(const struct thread_plan *plan, size_t sum,
                            const struct core_type *core)
{
    VECTOR_EACH (group, &plan->sums.items[sum].groups)
        if (!core || !core_of(plan, *group) || core_of(plan, *group) == core)
            return false;
    return true;
}

/* The sum that a counter of the column's belongs in: its group's, another core type's, or a new
 * one. */
static size_t choose_sum(const struct thread_plan *plan, const struct thread_plan_column *column,
                         size_t group)
{
    size_t chosen = column->sums.count || column->is_copy ? plan->sums.count : column->event;
    VECTOR_EACH (sum, &column->sums) {
        if (index_list_has(&plan->sums.items[*sum].groups, group))
            return (size_t)*sum;
        if (lacks_core_type(plan, (size_t)*sum, core_of(plan, group)))
            chosen = (size_t)*sum;
    }
    return chosen;
}

static bool add_to_column(struct thread_plan *plan, struct thread_plan_column *column,
                          struct column_source source)
{
    struct thread_plan_counter *counter =
        &plan->groups.items[source.slice].members.items[source.member];
    if (counter->sum == NO_INDEX) {
        counter->sum = choose_sum(plan, column, source.slice);
        if (counter->sum == plan->sums.count &&
            !VECTOR_PUSH(&plan->arena, &plan->sums, (struct thread_plan_sum){0}))
            return false;
        index_list *groups = &plan->sums.items[counter->sum].groups;
        if (!index_list_has(groups, source.slice) &&
            !VECTOR_PUSH(&plan->arena, groups, source.slice))
            return false;
    }
    return id_list_add(&column->sums, &plan->arena, (int)counter->sum);
}

static bool is_in_one_group(const struct column *column)
{
    VECTOR_EACH (series, &column->series)
        if (series->sources.items->slice != column->series.items->sources.items->slice)
            return false;
    return true;
}

/* A counter is in one sum, and a total's may span core types. So a copy must lie in one group. */
static bool add_columns(struct thread_plan *plan, const struct plan *slices)
{
    struct column_map map;
    column_list kept = {0};
    if (!column_map_make(&map, &plan->arena, &plan->selection, slices, false))
        return false;
    VECTOR_EACH (column, &map.columns) {
        if (column->is_copy &&
            !(is_in_one_group(column) && is_in_one_group(&map.columns.items[column->event])))
            continue;
        struct thread_plan_column own = {
            column->event, column->turn, column->is_copy,
            .scale = column->series.count ? column->series.items->part->scale : 1};
        VECTOR_EACH (series, &column->series) {
            own.doubts_zero |= series->part->doubts_zero;
            if (!add_to_column(plan, &own, *series->sources.items))
                return false;
        }
        if (!VECTOR_PUSH(&plan->arena, &plan->columns, own) ||
            !VECTOR_PUSH(&plan->arena, &kept, *column))
            return false;
    }
    plan->result.arena = &plan->arena;
    columns_describe(&kept, &plan->selection, &plan->result);
    return !plan->result.failed;
}

static bool has_group_of(const struct thread_plan *plan, const index_list *groups,
                         const struct core_type *core, size_t turn)
{
    VECTOR_EACH (group, groups)
        if (core_of(plan, *group) == core &&
            (turn == NO_INDEX || plan->groups.items[*group].turn == turn))
            return true;
    return false;
}

static bool allow_for_core_type(struct thread_plan *plan, struct thread_plan_sum *sum,
                                const struct core_type *core)
{
    if (!core->pmu || has_group_of(plan, &sum->groups, core, NO_INDEX))
        return true;
    for (size_t group = 0; group < plan->groups.count; group++)
        if (core_of(plan, group) == core &&
            !has_group_of(plan, &sum->elsewhere, core, plan->groups.items[group].turn) &&
            !VECTOR_PUSH(&plan->arena, &sum->elsewhere, group))
            return false;
    return true;
}

static int allow_for_core_types(struct thread_plan *plan, tally_error *error)
{
    VECTOR_EACH (sum, &plan->sums) {
        if (!sum->groups.count || !core_of(plan, *sum->groups.items))
            continue;
        const core_type_list *cores = machine_core_types(plan->machine, error);
        if (!cores)
            return -1;
        VECTOR_EACH (core, cores)
            if (!allow_for_core_type(plan, sum, core))
                return FAIL_NO_MEMORY(error);
    }
    return 0;
}

static int follow_slices(struct thread_plan *plan, const struct plan *slices, tally_error *error)
{
    plan->turn_count = slices->turn_count;
    plan->allows_pages = slices->turn_count <= 1;
    VECTOR_EACH (slice, &slices->slices)
        if (add_group(plan, slice, error))
            return -1;
    for (size_t i = 0; i < plan->selection.events.count; i++)
        if (!VECTOR_PUSH(&plan->arena, &plan->sums, (struct thread_plan_sum){0}))
            return FAIL_NO_MEMORY(error);
    if (!add_columns(plan, slices))
        return FAIL_NO_MEMORY(error);
    if (allow_for_core_types(plan, error))
        return -1;
    if (plan->sums.count > THREAD_PLAN_MOST_SUMS || plan->groups.count > THREAD_PLAN_MOST_SUMS)
        return FAIL(error, E2BIG, "a thread can keep %d counts at most; name fewer events",
                    THREAD_PLAN_MOST_SUMS);
    return 0;
}

int thread_plan_make(struct thread_plan *plan, const struct selection_request *request,
                     enum privilege privilege, tally_error *error)
{
    plan->backend = perf_backend_open(plan->machine, error);
    if (!plan->backend)
        return -1;
    struct measurement_request trial = {
        .machine = plan->machine, .backend = plan->backend, .names = *request};
    trial.names.privilege = privilege;
    trial.names.admit = admit_for_a_thread;
    trial.names.admit_context = &plan->arena;
    plan->trial = measurement_prepare(&trial, &plan->arena, error);
    if (!plan->trial)
        return -1;
    plan->selection = *measurement_selection(plan->trial);
    return follow_slices(plan, measurement_plan(plan->trial), error);
}

void thread_plan_end_trial(struct thread_plan *plan)
{
    measurement_close(plan->trial);
    if (plan->backend)
        plan->backend->operations->destroy(plan->backend);
    plan->trial = NULL;
    plan->backend = NULL;
}

void thread_plan_free(struct thread_plan *plan)
{
    thread_plan_end_trial(plan);
    arena_free(&plan->arena);
    machine_close(plan->machine);
    *plan = (struct thread_plan){0};
}

static const char *obstacle_to(void *context, size_t event)
{
    const struct thread_plan *plan = context;
    return plan->columns.items[event].sums.count ? NULL
                                                 : plan->selection.events.items[event].reason;
}

int thread_plan_check(const struct thread_plan *plan, bool strict, tally_error *error)
{
    return selection_check_countable(&plan->selection, obstacle_to, (void *)plan, strict, error);
}

struct reading thread_plan_difference(const struct thread_plan *plan, size_t sum,
                                      struct reading earlier, struct reading later)
{
    struct reading span = {later.count - earlier.count, later.enabled - earlier.enabled,
                           later.running - earlier.running};
    const struct thread_plan_sum *own = &plan->sums.items[sum];
    bool is_hybrid = own->groups.count + own->elsewhere.count > 1;
    bool may_be_whole = span.running || (own->elsewhere.count && plan->turn_count <= 1);
    if ((int64_t)(span.enabled - span.running) < 0 ||
        (is_hybrid && may_be_whole && times_agree(span.running, span.enabled)))
        span.enabled = span.running;
    return span;
}
