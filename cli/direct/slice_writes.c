#include "direct/slice_writes.h"

static uint64_t last_value(const step_list *steps, const struct register_id *target)
{
    uint64_t value = 0;
    VECTOR_EACH (step, steps)
        if (strcmp(step->target.name, target->name) == 0)
            value = step->value;
    return value;
}

static step_list steps_of(struct arena *arena, const struct register_layout *layout,
                          const setting_list *settings, unsigned phases, const step_list *before)
{
    step_list steps = {0};
    struct write_list writes;
    settings_writes(&writes, layout, settings, phases);
    for (size_t i = 0; i < writes.count; i++) {
        struct register_write step = writes.items[i];
        uint64_t old = last_value(before ? before : &steps, &step.target);
        step.value |= old & ~step.mask;
        VECTOR_PUSH(arena, &steps, step);
    }
    return steps;
}

static bool is_on_counter(const slice_writes_list *slices, size_t event)
{
    VECTOR_EACH (listed, slices)
        VECTOR_EACH (placement, &listed->slice->placements)
            if (placement->event == event)
                return true;
    return false;
}

static int find_left_out(const slice_writes_list *slices, string_list *left_out,
                         struct arena *arena, const struct selection *selection,
                         const struct plan *plan, tally_error *error)
{
    for (size_t i = 0; i < selection->events.count; i++) {
        const struct event *event = &selection->events.items[i];
        const char *reason = event->reason ? event->reason : plan->refusals[i];
        if (is_on_counter(slices, i))
            continue;
        if (reason && i < selection->asked_count)
            return FAIL(error, EINVAL, "%s: %s", event->name, reason);
        VECTOR_PUSH(arena, left_out, event->name);
    }
    if (!slices->count)
        return FAIL(error, EINVAL,
                    "none of these events is counted by the CPU's own counters; 'tally list' "
                    "shows those that are");
    return 0;
}

int slice_writes_make(slice_writes_list *slices, string_list *left_out, struct arena *arena,
                      struct machine *machine, const struct selection *selection,
                      const struct plan *plan, tally_error *error)
{
    VECTOR_EACH (slice, &plan->slices) {
        struct register_layout layout;
        struct slice_writes listed = {.slice = slice};
        size_t culprit = NO_INDEX;
        if (!slice->core)
            continue;
        /* A host that hides its counters is listed as its model would be. */
        struct host *host = slice->core->pmu ? machine->host : NULL;
        if (msr_layout_read(&layout, slice->core, host, error) ||
            settings_of_slice(&listed.settings, arena, &layout, selection, slice, 0, &culprit,
                              error))
            return -1;
        listed.start = steps_of(arena, &layout, &listed.settings, PHASE_ALL, NULL);
        listed.stop = steps_of(arena, &layout, &listed.settings, PHASE_STOP, &listed.start);
        VECTOR_PUSH(arena, slices, listed);
    }
    return find_left_out(slices, left_out, arena, selection, plan, error);
}
