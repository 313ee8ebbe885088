#include "plan/core_plan.h"

#include "plan/demand.h"

#include <stdlib.h>

struct planner {
    struct plan *plan;
    struct problem problem;
    tally_error *error;
    const struct demand *slots; /* leads any slice with a share of it; NULL for none */
    size_t *first_demand;       /* of each event; the rest follow it */
    bool *in_unit;              /* for each demand */
    group_list units;
    string_list scattered; /* metrics whose events do not fit at once */
};

static const struct event_part *part_of(const struct planner *planner, const struct demand *demand)
{
    return &planner->problem.selection->events.items[demand->event].parts.items[demand->part];
}

static bool add_with_leader(const struct planner *planner, struct group *group,
                            const struct demand *demand)
{
    if (demand->needs_slots && (!planner->slots || !group_add(group, planner->slots)))
        return false;
    return group_add(group, demand);
}

static int refuse(struct planner *planner, const struct demand *demand)
{
    const char *reason = problem_refusal(&planner->problem, demand);
    planner->plan->refusals[demand->event] = reason;
    return reason ? 0 : FAIL_NO_MEMORY(planner->error);
}

/* Takes the pinned events or the others, and refuses those that do not fit even alone. */
static int collect_demands(struct planner *planner, bool pinned)
{
    struct problem *problem = &planner->problem;
    const event_list *events = &problem->selection->events;
    problem->demands = (demand_list){0};
    for (size_t event = 0; event < events->count; event++) {
        planner->first_demand[event] = problem->demands.count;
        for (size_t i = 0; !planner->plan->refusals[event] && i < events->items[event].parts.count;
             i++) {
            const struct event_part *part = &events->items[event].parts.items[i];
            struct demand demand;
            if (part->kind != PMU_CORE || part->core != problem->core || part->pinned != pinned)
                continue;
            if (problem_demand(problem, event, i, &demand, planner->error))
                return -1;
            if (!VECTOR_PUSH(problem->arena, &problem->demands, demand))
                return FAIL_NO_MEMORY(planner->error);
        }
    }
    planner->first_demand[events->count] = problem->demands.count;
    planner->slots = NULL;
    VECTOR_EACH (demand, &problem->demands)
        if (demand->is_slots && !planner->slots) {
            /* Only the fixed counter has the shares. */
            planner->slots = demand;
            demand->seats &= demand->seats > GENERAL_SEATS ? ~GENERAL_SEATS : GENERAL_SEATS;
        }
    struct group group = {.count = 0};
    VECTOR_EACH (demand, &problem->demands) {
        group.count = pinned ? group.count : 0;
        size_t count = group.count;
        if (add_with_leader(planner, &group, demand) && !fit(&problem->board, &group, NULL))
            continue;
        group.count = count;
        if (refuse(planner, demand))
            return -1;
    }
    return 0;
}

static int leader_first(const void *left_address, const void *right_address)
{
    const struct demand *left = *(const struct demand *const *)left_address;
    const struct demand *right = *(const struct demand *const *)right_address;
    return left->is_slots != right->is_slots ? right->is_slots - left->is_slots
                                             : (left > right) - (left < right);
}

static void sort_members(struct group *group)
{
    qsort(group->members, group->count, sizeof(const struct demand *), leader_first);
}

static int add_slice(struct planner *planner, struct group *group, size_t turn)
{
    struct problem *problem = &planner->problem;
    sort_members(group);
    struct slice slice = {.pmu_name = part_of(planner, group->members[0])->pmu_name,
                          .core = problem->core,
                          .turn = turn};
    if (!VECTOR_RESERVE(problem->arena, &slice.placements, group->count))
        return FAIL_NO_MEMORY(planner->error);
    fit(&problem->board, group, slice.placements.items);
    slice.placements.count = group->count;
    return VECTOR_PUSH(problem->arena, &planner->plan->slices, slice)
               ? 0
               : FAIL_NO_MEMORY(planner->error);
}

/* Fills `group` with every demand, if they fit at once. */
static bool all_fit(const struct planner *planner, struct group *group)
{
    group->count = 0;
    VECTOR_EACH (demand, &planner->problem.demands)
        if (!group_add(group, demand))
            return false;
    return !fit(&planner->problem.board, group, NULL);
}

/* Pinned events keep their counters through every turn. */
static void withhold(struct problem *problem, const struct slice *slice, const struct group *group)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct placement *placement = &slice->placements.items[i];
        uint64_t seats = (group->members[i]->pair ? UINT64_C(3) : 1) << placement->counter;
        if (placement->kind == COUNTER_GENERAL)
            problem->board.seats &= ~seats;
        if (placement->kind == COUNTER_FIXED)
            problem->board.seats &= ~(seats << FIRST_FIXED);
    }
    problem->board.watchdog_seats &= problem->board.seats;
    problem->has_busy_counters = true;
}

/* Gives 1 if the events do not fit at once. */
static int add_unit(struct planner *planner, const size_t *events, size_t count)
{
    struct problem *problem = &planner->problem;
    struct group unit = {.count = 0};
    for (size_t member = 0; member < count; member++) {
        const size_t *first = &planner->first_demand[events[member]];
        for (size_t i = first[0]; i < first[1]; i++)
            if (!add_with_leader(planner, &unit, &problem->demands.items[i]))
                return 1;
    }
    if (unit.count < 2)
        return 0;
    if (fit(&problem->board, &unit, NULL))
        return 1;
    for (size_t i = 0; i < unit.count; i++)
        planner->in_unit[unit.members[i] - problem->demands.items] = true;
    return VECTOR_PUSH(problem->arena, &planner->units, unit) ? 0 : FAIL_NO_MEMORY(planner->error);
}

/* What must stay together: bundles and sums where they fit, and single parts otherwise. */
static int make_units(struct planner *planner)
{
    struct problem *problem = &planner->problem;
    planner->in_unit = ARENA_NEW(problem->arena, bool, problem->demands.count);
    if (!planner->in_unit)
        return FAIL_NO_MEMORY(planner->error);
    VECTOR_EACH (bundle, &problem->selection->bundles) {
        int too_large = add_unit(planner, bundle->events.items, bundle->events.count);
        if (too_large < 0)
            return -1;
        if (too_large && !VECTOR_PUSH(problem->arena, &planner->scattered,
                                      bundle->metric ? bundle->metric : "a group in braces"))
            return FAIL_NO_MEMORY(planner->error);
    }
    for (size_t i = 0; i < problem->demands.count; i++) {
        const struct demand *demand = &problem->demands.items[i];
        if (!planner->in_unit[i] && add_unit(planner, &demand->event, 1) < 0)
            return -1;
        struct group single = {.count = 0};
        if (!planner->in_unit[i] && add_with_leader(planner, &single, demand) &&
            !VECTOR_PUSH(problem->arena, &planner->units, single))
            return FAIL_NO_MEMORY(planner->error);
    }
    return 0;
}

static bool explain_scattered(const struct planner *planner)
{
    const size_t named_limit = 3;
    const string_list *names = &planner->scattered;
    struct buffer text = {.arena = planner->problem.arena};
    for (size_t i = 0; i < names->count && i < named_limit; i++)
        buffer_format(&text, "%s%s", i ? ", " : "the events of ", names->items[i]);
    if (names->count > named_limit)
        buffer_format(&text, " and %zu more", names->count - named_limit);
    buffer_add(&text, " do not fit at once, so they come from different slices");
    return !names->count ||
           (buffer_string(&text) &&
            VECTOR_PUSH(text.arena, &planner->plan->reasons, buffer_string(&text)));
}

static int by_first_events(const void *left_address, const void *right_address)
{
    const struct group *left = left_address;
    const struct group *right = right_address;
    for (size_t i = 0; i < left->count && i < right->count; i++)
        if (left->members[i] != right->members[i])
            return left->members[i] < right->members[i] ? -1 : 1;
    return (left->count < right->count) - (left->count > right->count);
}

static int take_turns(struct planner *planner)
{
    struct problem *problem = &planner->problem;
    struct plan *plan = planner->plan;
    struct packing packing;
    if (make_units(planner))
        return -1;
    if (!pack(&packing, problem->arena, &problem->board, &problem->demands, &planner->units) ||
        !problem_explain(problem, &plan->reasons) || !explain_scattered(planner))
        return FAIL_NO_MEMORY(planner->error);
    if (packing.lower_bound > plan->lower_bound)
        plan->lower_bound = packing.lower_bound;
    VECTOR_EACH (bin, &packing.bins)
        sort_members(bin);
    qsort(packing.bins.items, packing.bins.count, sizeof(struct group), by_first_events);
    for (size_t turn = 0; turn < packing.bins.count; turn++)
        if (add_slice(planner, &packing.bins.items[turn], turn))
            return -1;
    return 0;
}

static bool has_refused_demand(const struct planner *planner)
{
    VECTOR_EACH (demand, &planner->problem.demands)
        if (planner->plan->refusals[demand->event])
            return true;
    return false;
}

static int plan_demands(struct planner *planner, bool pinned)
{
    do {
        if (collect_demands(planner, pinned))
            return -1;
    } while (has_refused_demand(planner));
    struct group all;
    if (!planner->problem.demands.count)
        return 0;
    if (!all_fit(planner, &all))
        return take_turns(planner);
    if (add_slice(planner, &all, 0))
        return -1;
    if (pinned)
        withhold(&planner->problem, VECTOR_LAST(&planner->plan->slices), &all);
    return 0;
}

int plan_core(struct plan *plan, struct arena *arena, const struct selection *selection,
              const struct core_type *core, const struct plan_options *options, tally_error *error)
{
    struct planner planner = {.plan = plan,
                              .problem = {.arena = arena, .selection = selection, .core = core},
                              .error = error,
                              .first_demand =
                                  ARENA_NEW(arena, size_t, selection->events.count + 1)};
    if (!planner.first_demand)
        return FAIL_NO_MEMORY(error);
    problem_set_board(&planner.problem, options);
    return plan_demands(&planner, true) || plan_demands(&planner, false) ? -1 : 0;
}
