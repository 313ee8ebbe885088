#include "plan/selection.h"

static const char SUMMARY[] = "summary";

struct selector {
    struct selection *selection;
    struct arena *arena;
    struct machine *machine;
    tally_error *error;
    struct event *resolved; /* for each input; no name until it is needed */
};

static bool is_duration(const struct selection *selection, size_t input)
{
    return text_is(text_of(selection->metrics.inputs.items[input]), METRIC_DURATION);
}

static bool is_users(const struct selection *selection, const struct metric *metric)
{
    VECTOR_EACH (definition, &selection->metrics.definitions)
        if (text_is(definition->name, metric->name))
            return true;
    return false;
}

/* A wrong name on the command line is a mistake; in the catalog, it is another CPU's event. */
static int resolve_input(struct selector *selector, const struct metric *metric, size_t input)
{
    struct event *event = &selector->resolved[input];
    const char *name = selector->selection->metrics.inputs.items[input];
    tally_error problem;
    if (event->name ||
        !event_resolve(selector->machine, selector->arena, text_of(name), event, &problem))
        return 0;
    if (is_users(selector->selection, metric) || problem.code == ENOMEM)
        return FAIL(selector->error, problem.code, "metric %s: %s", metric->name, problem.message);
    *event = (struct event){.name = name,
                            .resolved = name,
                            .unit = "",
                            .cause = TALLY_CAUSE_UNSUPPORTED,
                            .reason = arena_string(selector->arena, problem.message)};
    return event->reason ? 0 : FAIL_NO_MEMORY(selector->error);
}

static bool is_countable(const struct event *event)
{
    return event->parts.count || event->tool;
}

static bool stands_for(const struct event *chosen, const struct event *wanted)
{
    return wanted->parts.count && chosen->parts.count
               ? event_same(chosen, wanted)
               : text_is(text_of(chosen->name), wanted->name);
}

static bool count_input(struct selector *selector, size_t input)
{
    struct selection *selection = selector->selection;
    size_t *event = &selection->event_of_input.items[input];
    for (size_t i = 0; *event == NO_INDEX && i < selection->events.count; i++)
        if (stands_for(&selection->events.items[i], &selector->resolved[input]))
            *event = i;
    if (*event != NO_INDEX)
        return true;
    *event = selection->events.count;
    return VECTOR_PUSH(selector->arena, &selection->events, selector->resolved[input]);
}

static int count_formula(struct selector *selector, const struct metric *metric,
                         const struct metric_formula *formula)
{
    struct selection *selection = selector->selection;
    struct bundle bundle = {.metric = metric->name};
    VECTOR_EACH (input, &formula->inputs)
        if (!is_duration(selection, *input) &&
            (!count_input(selector, *input) ||
             !VECTOR_PUSH(selector->arena, &bundle.events,
                          selection->event_of_input.items[*input])))
            return FAIL_NO_MEMORY(selector->error);
    return VECTOR_PUSH(selector->arena, &selection->bundles, bundle)
               ? 0
               : FAIL_NO_MEMORY(selector->error);
}

/* Counts the first formula that can be counted. If none can, no counter is spent on the metric. */
static int count_metric(struct selector *selector, struct metric *metric)
{
    size_t first_lacking = NO_INDEX;
    VECTOR_EACH (formula, &metric->formulas) {
        size_t lacking = NO_INDEX;
        VECTOR_EACH (input, &formula->inputs) {
            if (is_duration(selector->selection, *input))
                continue;
            if (resolve_input(selector, metric, *input))
                return -1;
            if (lacking == NO_INDEX && !is_countable(&selector->resolved[*input]))
                lacking = *input;
        }
        if (lacking == NO_INDEX)
            return count_formula(selector, metric, formula);
        if (first_lacking == NO_INDEX)
            first_lacking = lacking;
    }
    if (first_lacking == NO_INDEX)
        return 0;
    metric->formulas.count = 0;
    metric->reason = selector->resolved[first_lacking].reason;
    return count_input(selector, first_lacking) ? 0 : FAIL_NO_MEMORY(selector->error);
}

static int prepare_inputs(struct selector *selector)
{
    struct selection *selection = selector->selection;
    size_t count = selection->metrics.inputs.count;
    for (size_t i = 0; i < count; i++)
        if (!VECTOR_PUSH(selector->arena, &selection->event_of_input, NO_INDEX))
            return FAIL_NO_MEMORY(selector->error);
    selector->resolved = ARENA_NEW(selector->arena, struct event, count + 1);
    return selector->resolved ? 0 : FAIL_NO_MEMORY(selector->error);
}

static int add_metrics(struct selector *selector, const struct selection_request *request)
{
    struct selection *selection = selector->selection;
    struct metric_context context;
    if (metric_context_of(&context, selector->arena, selector->machine, &request->constants,
                          selector->error))
        return -1;
    VECTOR_EACH (names, &request->metrics)
        if (metric_set_add(&selection->metrics, selector->arena, &context, text_of(*names),
                           selector->error))
            return -1;
    if (!metric_context_constants(&context, selector->arena, &selection->constants))
        return FAIL_NO_MEMORY(selector->error);
    if (prepare_inputs(selector))
        return -1;
    VECTOR_EACH (metric, &selection->metrics.metrics)
        if (count_metric(selector, metric))
            return -1;
    return 0;
}

static size_t find_asked(const struct selection *selection, const char *name)
{
    for (size_t i = 0; i < selection->asked_count; i++) {
        struct text asked = text_of(selection->events.items[i].name);
        asked.length = metric_unscoped_length(asked);
        if (text_is(asked, name))
            return i;
    }
    return NO_INDEX;
}

/* Whether the user's events are enough for the metric. */
static bool bind_to_asked(struct selector *selector, const struct metric *metric)
{
    struct selection *selection = selector->selection;
    if (!metric->formulas.count)
        return false;
    const index_list *inputs = &metric->formulas.items->inputs;
    VECTOR_EACH (input, inputs) {
        size_t event = find_asked(selection, selection->metrics.inputs.items[*input]);
        selection->event_of_input.items[*input] = event;
        if (event == NO_INDEX && !is_duration(selection, *input))
            return false;
    }
    return true;
}

/* The summary's metrics come free with the events that they need. */
static int add_summary(struct selector *selector, struct catalog_cpu *generic)
{
    struct selection *selection = selector->selection;
    struct metric_source source = {.cpu = generic};
    struct metric_context context = {.sources = {&source, 1, 1}};
    struct metric_set *set = &selection->metrics;
    if (metric_set_add(set, selector->arena, &context, text_of(SUMMARY), selector->error) ||
        prepare_inputs(selector))
        return -1;
    size_t kept = 0;
    VECTOR_EACH (metric, &set->metrics) {
        if (!bind_to_asked(selector, metric))
            continue;
        if (count_formula(selector, metric, metric->formulas.items))
            return -1;
        set->metrics.items[kept++] = *metric;
    }
    set->metrics.count = kept;
    set->metric_index = (struct map){0};
    return 0;
}

static int bundle_braces(struct selector *selector)
{
    struct selection *selection = selector->selection;
    unsigned open = 0;
    for (size_t i = 0; i < selection->events.count; i++) {
        unsigned group = selection->events.items[i].group;
        if (group && group != open &&
            !VECTOR_PUSH(selector->arena, &selection->bundles, (struct bundle){0}))
            return FAIL_NO_MEMORY(selector->error);
        open = group;
        if (group && !VECTOR_PUSH(selector->arena, &VECTOR_LAST(&selection->bundles)->events, i))
            return FAIL_NO_MEMORY(selector->error);
    }
    return 0;
}

static bool has_slots_leader(const struct selection *selection, const struct event_part *member)
{
    VECTOR_EACH (event, &selection->events)
        VECTOR_EACH (part, &event->parts)
            if (part->constraints.is_slots && part->core == member->core)
                return true;
    return false;
}

/* Intel's top-down shares are read through the slots counter, asked for or not. */
static int add_slots_leaders(struct selector *selector)
{
    event_list *events = &selector->selection->events;
    for (size_t i = 0; i < events->count; i++) {
        struct event member = events->items[i];
        if (!member.parts.count || !member.parts.items->constraints.needs_slots ||
            has_slots_leader(selector->selection, member.parts.items))
            continue;
        const char *name = member.privilege == PRIVILEGE_USER     ? "slots:u"
                           : member.privilege == PRIVILEGE_KERNEL ? "slots:k"
                                                                  : "slots";
        if (event_resolve_list(selector->machine, selector->arena, text_of(name), events,
                               selector->error))
            return -1;
    }
    return 0;
}

int selection_make(struct selection *selection, struct arena *arena, struct machine *machine,
                   const struct selection_request *request, tally_error *error)
{
    *selection = (struct selection){0};
    struct selector selector = {
        .selection = selection, .arena = arena, .machine = machine, .error = error};
    VECTOR_EACH (names, &request->events)
        if (event_resolve_list(machine, arena, text_of(*names), &selection->events, error))
            return -1;

    struct catalog_cpu *generic = NULL;
    if (request->default_if_empty && !request->metrics.count &&
        !(generic = catalog_cpu_named(machine->catalog, text_of("generic"), error)))
        return -1;
    struct record summary;
    struct text names;
    if (generic && !request->events.count &&
        catalog_find(generic, "group", text_of(SUMMARY), &summary) &&
        record_attribute(&summary, "events", &names) &&
        event_resolve_list(machine, arena, names, &selection->events, error))
        return -1;
    selection->asked_count = selection->events.count;
    if (bundle_braces(&selector))
        return -1;
    if ((generic && add_summary(&selector, generic)) ||
        (request->metrics.count && add_metrics(&selector, request)))
        return -1;
    return add_slots_leaders(&selector);
}
