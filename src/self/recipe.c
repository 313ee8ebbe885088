#include "self/recipe.h"

#include "backend/perf/syscall.h"
#include "measure/estimate.h"
#include "measure/measurement.h"
#include "measure/wishes.h"

/* The groups of different core types are read one after another, so their times differ a little. */
#define HYBRID_SLACK_NANOSECONDS 50000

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
        if (part->scale != event->parts.items[0].scale)
            return "its parts have different units; name them one by one";
    }
    return NULL;
}

static int choose_events(struct recipe *recipe, const struct selection_request *request,
                         enum privilege privilege, tally_error *error)
{
    struct selection *selection = &recipe->selection;
    if (selection_make(selection, &recipe->arena, recipe->machine, request, error) ||
        events_limit_privilege(&selection->events, &recipe->arena, privilege, error))
        return -1;
    VECTOR_EACH (event, &selection->events) {
        const char *reason = unfit_for_a_thread(event);
        if (reason && event_refuse(event, &recipe->arena, TALLY_CAUSE_UNSUPPORTED, reason, error))
            return -1;
    }
    return 0;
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

static struct recipe_counter counter_for(const struct event_part *part)
{
    struct recipe_counter counter = {.part = part, .sum = NO_INDEX};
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

static int add_group(struct recipe *recipe, const struct slice *slice, tally_error *error)
{
    if (slice->placements.count > RECIPE_MOST_MEMBERS)
        return FAIL(error, E2BIG, "a thread can count %d %s events at most; name fewer",
                    RECIPE_MOST_MEMBERS, slice->pmu_name);
    struct recipe_group group = {.turn = slice->turn};
    VECTOR_EACH (placement, &slice->placements) {
        const struct event_part *part = placed_part(&recipe->selection, placement);
        if (!VECTOR_PUSH(&recipe->arena, &group.members, counter_for(part)))
            return FAIL_NO_MEMORY(error);
        /* The leader starts, stops and pins the whole group. */
        group.members.items[0].attr.disabled = true;
        group.members.items[0].attr.pinned |= part->pinned;
        group.is_core |= part->kind == PMU_CORE;
        /* A thread that moves to another core type may find no such counter there. */
        if (part->kind == PMU_CORE &&
            (!is_readable(part) || host_core_pmus(recipe->machine->host).count > 1))
            recipe->allows_pages = false;
    }
    return VECTOR_PUSH(&recipe->arena, &recipe->groups, group) ? 0 : FAIL_NO_MEMORY(error);
}

static const struct core_type *core_of(const struct recipe *recipe, size_t group)
{
    return recipe->groups.items[group].members.items[0].part->core;
}

static bool lacks_core_type(const struct recipe *recipe, size_t sum, const struct core_type *core)
{
    VECTOR_EACH (group, &recipe->sums.items[sum].groups)
        if (!core || !core_of(recipe, *group) || core_of(recipe, *group) == core)
            return false;
    return true;
}

/* Gives the column the group's counters of `parts`, a bit for each part of its event. */
static bool add_to_column(struct recipe *recipe, struct recipe_column *column, size_t group,
                          uint64_t parts)
{
    size_t sum = column->sums.count || column->is_copy ? recipe->sums.count : column->event;
    VECTOR_EACH (known, &column->sums)
        if (lacks_core_type(recipe, (size_t)*known, core_of(recipe, group)))
            sum = (size_t)*known;
    if (sum == recipe->sums.count &&
        !VECTOR_PUSH(&recipe->arena, &recipe->sums, (struct recipe_sum){0}))
        return false;
    const struct event *event = &recipe->selection.events.items[column->event];
    VECTOR_EACH (counter, &recipe->groups.items[group].members)
        for (size_t part = 0; part < event->parts.count; part++)
            if (parts >> part & 1 && counter->part == &event->parts.items[part])
                counter->sum = sum;
    return id_list_add(&column->sums, &recipe->arena, (int)sum) &&
           VECTOR_PUSH(&recipe->arena, &recipe->sums.items[sum].groups, group);
}

static uint64_t parts_in(const struct slice *slice, size_t event)
{
    uint64_t parts = 0;
    VECTOR_EACH (placement, &slice->placements)
        if (placement->event == event)
            parts |= UINT64_C(1) << placement->part;
    return parts;
}

/* The total takes each part from the first group that has it. A later whole set is a copy. */
static bool add_columns(struct recipe *recipe, const struct plan *plan, size_t index)
{
    const struct event *event = &recipe->selection.events.items[index];
    struct recipe_column total = {.event = index,
                                  .turn = NO_INDEX,
                                  .scale = event->parts.count ? event->parts.items->scale : 1};
    size_t column_count = recipe->columns.count;
    uint64_t taken = 0;
    VECTOR_EACH (slice, &plan->slices) {
        size_t group = (size_t)(slice - plan->slices.items);
        uint64_t parts = parts_in(slice, index);
        bool is_whole = parts && (size_t)__builtin_popcountll(parts) == event->parts.count;
        if (parts & ~taken) {
            if (is_whole && !taken && slice->core && plan->turn_count > 1)
                total.turn = slice->turn;
            if (!add_to_column(recipe, &total, group, parts & ~taken))
                return false;
        } else if (is_whole && total.turn != NO_INDEX) {
            struct recipe_column copy = {index, slice->turn, true, .scale = total.scale};
            if (!add_to_column(recipe, &copy, group, parts) ||
                !VECTOR_PUSH(&recipe->arena, &recipe->columns, copy))
                return false;
        }
        taken |= parts;
    }
    recipe->columns.items[index] = total;
    if (recipe->columns.count == column_count)
        return true;
    recipe->columns.items[index].turn = NO_INDEX;
    total.is_copy = true;
    return VECTOR_PUSH(&recipe->arena, &recipe->columns, total);
}

static bool has_group_of(const struct recipe *recipe, const index_list *groups,
                         const struct core_type *core, size_t turn)
{
    VECTOR_EACH (group, groups)
        if (core_of(recipe, *group) == core &&
            (turn == NO_INDEX || recipe->groups.items[*group].turn == turn))
            return true;
    return false;
}

/* A group that only shows how long the thread ran on a core type with no events. */
static bool add_witness(struct recipe *recipe, const struct core_type *core)
{
    for (size_t group = 0; group < recipe->groups.count; group++)
        if (core_of(recipe, group) == core)
            return true;
    struct event_part *part = ARENA_NEW(&recipe->arena, struct event_part, 1);
    if (!part)
        return false;
    *part =
        (struct event_part){.kind = PMU_CORE,
                            .pmu_name = core->pmu_name,
                            .pmu = core->pmu,
                            .core = core,
                            .type = PERF_TYPE_HARDWARE,
                            .config = (uint64_t)core->pmu->type << 32 | PERF_COUNT_HW_INSTRUCTIONS,
                            .exclude_kernel = true};
    struct recipe_group group = {.is_core = true};
    if (!VECTOR_PUSH(&recipe->arena, &group.members, counter_for(part)))
        return false;
    group.members.items[0].attr.disabled = true;
    return VECTOR_PUSH(&recipe->arena, &recipe->groups, group);
}

static bool allow_for_core_type(struct recipe *recipe, struct recipe_sum *sum,
                                const struct core_type *core)
{
    if (!core->pmu || has_group_of(recipe, &sum->groups, core, NO_INDEX))
        return true;
    if (!add_witness(recipe, core))
        return false;
    for (size_t group = 0; group < recipe->groups.count; group++)
        if (core_of(recipe, group) == core &&
            !has_group_of(recipe, &sum->elsewhere, core, recipe->groups.items[group].turn) &&
            !VECTOR_PUSH(&recipe->arena, &sum->elsewhere, group))
            return false;
    return true;
}

static int allow_for_core_types(struct recipe *recipe, tally_error *error)
{
    VECTOR_EACH (sum, &recipe->sums) {
        if (!sum->groups.count || !core_of(recipe, *sum->groups.items))
            continue;
        const core_type_list *cores = machine_core_types(recipe->machine, error);
        if (!cores)
            return -1;
        VECTOR_EACH (core, cores)
            if (!allow_for_core_type(recipe, sum, core))
                return FAIL_NO_MEMORY(error);
    }
    return 0;
}

static int follow_plan(struct recipe *recipe, const struct plan *plan, tally_error *error)
{
    size_t events = recipe->selection.events.count;
    recipe->turn_count = plan->turn_count;
    recipe->allows_pages = plan->turn_count <= 1;
    VECTOR_EACH (slice, &plan->slices)
        if (add_group(recipe, slice, error))
            return -1;
    for (size_t i = 0; i < events; i++)
        if (!VECTOR_PUSH(&recipe->arena, &recipe->sums, (struct recipe_sum){0}) ||
            !VECTOR_PUSH(&recipe->arena, &recipe->columns, (struct recipe_column){0}))
            return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < events; i++)
        if (!add_columns(recipe, plan, i))
            return FAIL_NO_MEMORY(error);
    if (allow_for_core_types(recipe, error))
        return -1;
    if (recipe->sums.count > RECIPE_MOST_SUMS || recipe->groups.count > RECIPE_MOST_SUMS)
        return FAIL(error, E2BIG, "a thread can keep %d counts at most; name fewer events",
                    RECIPE_MOST_SUMS);
    return 0;
}

int recipe_make(struct recipe *recipe, const struct selection_request *request,
                enum privilege privilege, tally_error *error)
{
    if (choose_events(recipe, request, privilege, error))
        return -1;
    recipe->backend = perf_backend_open(recipe->machine, error);
    if (!recipe->backend)
        return -1;
    struct measurement_request trial = {
        .machine = recipe->machine, .backend = recipe->backend, .selection = &recipe->selection};
    recipe->trial = measurement_prepare(&trial, &recipe->arena, error);
    return recipe->trial ? follow_plan(recipe, measurement_plan(recipe->trial), error) : -1;
}

void recipe_end_trial(struct recipe *recipe)
{
    measurement_close(recipe->trial);
    if (recipe->backend)
        recipe->backend->operations->destroy(recipe->backend);
    recipe->trial = NULL;
    recipe->backend = NULL;
}

void recipe_free(struct recipe *recipe)
{
    recipe_end_trial(recipe);
    arena_free(&recipe->arena);
    machine_close(recipe->machine);
    *recipe = (struct recipe){0};
}

static const char *obstacle_to(void *context, size_t event)
{
    const struct recipe *recipe = context;
    return recipe->columns.items[event].sums.count ? NULL
                                                   : recipe->selection.events.items[event].reason;
}

int recipe_check(const struct recipe *recipe, bool strict, tally_error *error)
{
    return wishes_check(&recipe->selection, obstacle_to, (void *)recipe, strict, error);
}

struct reading recipe_difference(const struct recipe *recipe, size_t sum, struct reading earlier,
                                 struct reading later)
{
    struct reading span = {later.count - earlier.count, later.enabled - earlier.enabled,
                           later.running - earlier.running};
    const struct recipe_sum *own = &recipe->sums.items[sum];
    bool is_hybrid = own->groups.count + own->elsewhere.count > 1;
    bool may_be_whole = span.running || (own->elsewhere.count && recipe->turn_count <= 1);
    int64_t missed = (int64_t)(span.enabled - span.running);
    if (missed < 0 || (is_hybrid && may_be_whole && missed < HYBRID_SLACK_NANOSECONDS))
        span.enabled = span.running;
    return span;
}

struct value reading_value(struct reading reading)
{
    if (reading.running >= reading.enabled)
        return value_integer(reading.count, TALLY_COUNTED);
    if (!reading.running)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                                 "other events held the counters all that time; count fewer at "
                                 "once, or for longer");
    struct value value = value_integer(
        estimate_scale(reading.count, reading.enabled, reading.running), TALLY_ESTIMATED);
    value.coverage = (double)reading.running / (double)reading.enabled;
    return value;
}
