#include "tally/direct.h"

#include "backend/msr/counters.h"

#include <stdlib.h>

struct direct_event {
    struct counters counters; /* its own, and the second of a pair */
    struct counter_name counter;
};

struct tally_direct {
    struct machine *machine;
    struct thread_set set;
    struct counters all;
    VECTOR(struct direct_event) events;
};

/* Leaves each event the one part that this CPU counts. */
static int keep_own_parts(struct selection *selection, const struct core_type *core,
                          tally_error *error)
{
    VECTOR_EACH (event, &selection->events) {
        size_t kept = 0;
        if (event->reason)
            return FAIL(error, ENOTSUP, "%s: %s", event->name, event->reason);
        VECTOR_EACH (part, &event->parts)
            if (part->core == core)
                event->parts.items[kept++] = *part;
        event->parts.count = kept;
        if (!kept)
            return FAIL(error, ENOTSUP, "%s is not counted by this CPU's own counters",
                        event->name);
        if (event->parts.items[0].constraints.needs_slots)
            return FAIL(error, ENOTSUP, "%s is a share of the slots counter, and has no counter",
                        event->name);
        if (kept > 1)
            return FAIL(error, EINVAL, "%s is a sum (%s); name its parts instead", event->name,
                        event->resolved);
    }
    return 0;
}

static int plan_events(tally_direct *direct, const char *events, struct selection *selection,
                       struct plan *plan, tally_error *error)
{
    struct arena *arena = &direct->set.arena;
    const struct msr_thread *thread = direct->all.thread;
    struct selection_request request = {.events = {&events, 1, 1}};
    struct plan_options options = plan_options_of(direct->machine);
    options.watchdog = false; /* its counter is among the busy ones */
    options.busy_general = thread->busy_general;
    options.busy_fixed = thread->busy_fixed;
    if (selection_make(selection, arena, direct->machine, &request, error) ||
        keep_own_parts(selection, thread->layout->core, error) ||
        plan_make(plan, arena, selection, &options, error))
        return -1;
    for (size_t i = 0; i < selection->events.count; i++)
        if (plan->refusals[i])
            return FAIL(error, ENOSPC, "%s: %s", selection->events.items[i].name,
                        plan->refusals[i]);
    if (plan->slices.count != 1)
        return FAIL(error, ENOSPC, "the events do not fit on the free counters at once: %s",
                    plan->reasons.count ? plan->reasons.items[0] : "name fewer");
    return 0;
}

static int index_events(tally_direct *direct, const struct selection *selection,
                        const struct slice *slice, tally_error *error)
{
    direct->events.count = selection->events.count;
    direct->events.items = ARENA_NEW(&direct->set.arena, struct direct_event, direct->events.count);
    if (!direct->events.items)
        return FAIL_NO_MEMORY(error);
    struct direct_event *event = direct->events.items;
    VECTOR_EACH (setting, &direct->all.settings) {
        if (setting->use == USE_MERGE)
            event->counters.settings.count++;
        if (setting->use != USE_EVENT)
            continue;
        event = &direct->events.items[slice->placements.items[setting->placement].event];
        *event = (struct direct_event){{&direct->set, direct->all.thread, {setting, 1, 1}},
                                       setting_name(setting)};
    }
    for (size_t i = 0; i < direct->events.count; i++)
        if (!direct->events.items[i].counters.settings.count)
            return FAIL(error, EINVAL, "%s is in the list twice", selection->events.items[i].name);
    return 0;
}

static int take_counters(tally_direct *direct, const char *events, int cpu, tally_error *error)
{
    struct selection selection = {0};
    struct plan plan = {0};
    struct counters *all = &direct->all;
    size_t culprit = NO_INDEX;
    direct->machine = machine_open(NULL, error);
    if (!direct->machine ||
        threads_open(&direct->set, direct->machine, &(id_list){&cpu, 1, 1}, error))
        return -1;
    *all = (struct counters){.set = &direct->set, .thread = direct->set.threads.items[0]};
    if (plan_events(direct, events, &selection, &plan, error) ||
        settings_of_slice(&all->settings, &direct->set.arena, all->thread->layout, &selection,
                          plan.slices.items, all->thread->busy_general, &culprit, error) ||
        index_events(direct, &selection, plan.slices.items, error) ||
        counters_claim(all, &culprit, error))
        return -1;
    return counters_program(all, PHASE_STOP | PHASE_CLEAR, error);
}

tally_direct *tally_direct_open(const char *events, int cpu, tally_error *error)
{
    if (!events || !*events || cpu < 0) {
        error_format(error, EINVAL, "name some events, and a CPU from 0 up");
        return NULL;
    }
    tally_direct *direct = calloc(1, sizeof *direct);
    if (!direct)
        (void)FAIL_NO_MEMORY(error);
    else if (take_counters(direct, events, cpu, error) == 0)
        return direct;
    tally_direct_close(direct, NULL);
    return NULL;
}

int tally_direct_close(tally_direct *direct, tally_error *error)
{
    if (!direct)
        return 0;
    int status = threads_close(&direct->set, error);
    if (direct->machine)
        machine_close(direct->machine);
    free(direct);
    return status;
}

void tally_direct_restore_all(void)
{
    int saved = errno;
    journal_restore_all();
    errno = saved;
}

size_t tally_direct_count(const tally_direct *direct)
{
    return direct->events.count;
}

const char *tally_direct_counter(const tally_direct *direct, size_t index)
{
    return index < direct->events.count ? direct->events.items[index].counter.text : NULL;
}

static const struct counters *one_event(const tally_direct *direct, size_t index,
                                        tally_error *error)
{
    if (index < direct->events.count)
        return &direct->events.items[index].counters;
    error_format(error, EINVAL, "the index of an event must be below %zu", direct->events.count);
    return NULL;
}

static const struct counters *one_or_all(const tally_direct *direct, size_t index,
                                         tally_error *error)
{
    return index == TALLY_DIRECT_ALL ? &direct->all : one_event(direct, index, error);
}

unsigned tally_direct_width(const tally_direct *direct, size_t index)
{
    const struct counters *counters = one_event(direct, index, NULL);
    return counters ? counters->settings.items->width : 0;
}

int tally_direct_start(tally_direct *direct, size_t index, tally_error *error)
{
    const struct counters *counters = one_or_all(direct, index, error);
    if (!counters || counters_verify(counters, error))
        return -1;
    return counters_program(counters, PHASE_START, error);
}

int tally_direct_stop(tally_direct *direct, size_t index, tally_error *error)
{
    const struct counters *counters = one_or_all(direct, index, error);
    return counters ? counters_stop(counters, error) : -1;
}

int tally_direct_clear(tally_direct *direct, size_t index, tally_error *error)
{
    const struct counters *counters = one_or_all(direct, index, error);
    if (!counters || counters_verify(counters, error))
        return -1;
    return counters_program(counters, PHASE_CLEAR, error);
}

int tally_direct_preset(tally_direct *direct, size_t index, uint64_t value, tally_error *error)
{
    const struct counters *counters = one_event(direct, index, error);
    return counters ? counter_write(counters, counters->settings.items, value, error) : -1;
}

int tally_direct_read(tally_direct *direct, size_t index, uint64_t *value, tally_error *error)
{
    const struct counters *counters = one_event(direct, index, error);
    uint64_t count = 0;
    if (!counters || counter_read(counters, counters->settings.items, &count, error) ||
        counters_verify(counters, error))
        return -1;
    *value = count;
    return 0;
}

uint64_t tally_direct_difference(const tally_direct *direct, size_t index, uint64_t earlier,
                                 uint64_t later)
{
    return (later - earlier) & low_bits(tally_direct_width(direct, index));
}
