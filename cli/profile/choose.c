#include "profile/choose.h"

#include "backend/perf/syscall.h"

#define DEFAULT_EVENT "cpu-clock"

static void sample(struct profile *profile, size_t event)
{
    if (profile->sampled_of_event.items[event] != NO_INDEX)
        return;
    profile->sampled_of_event.items[event] = profile->sampler.events.count;
    VECTOR_PUSH(profile->arena, &profile->sampler.events,
                (struct sampled_event){.event = &profile->selection.events.items[event]});
}

/* Why the formula cannot be computed by function, or NULL. */
static const char *formula_obstacle(struct profile *profile, const struct metric_formula *formula)
{
    const struct selection *selection = &profile->selection;
    VECTOR_EACH (input, &formula->inputs) {
        size_t index = selection->event_of_input.items[*input];
        if (index == NO_INDEX)
            return "it needs the elapsed time, which no function has; divide by cpu-clock instead";
        const struct event *event = &selection->events.items[index];
        if (event->parts.count == 0)
            return arena_format(profile->arena, "cannot sample %s: %s", event->name, event->reason);
    }
    return formula->inputs.count ? NULL : "it uses no event";
}

/* Samples the inputs of the first formula that works, or says why none does. */
static const char *sample_metric(struct profile *profile, const struct metric *metric)
{
    const char *first_obstacle = NULL;
    VECTOR_EACH (formula, &metric->formulas) {
        const char *obstacle = formula_obstacle(profile, formula);
        first_obstacle = first_obstacle ? first_obstacle : obstacle;
        if (obstacle)
            continue;
        VECTOR_EACH (input, &formula->inputs)
            sample(profile, profile->selection.event_of_input.items[*input]);
        return NULL;
    }
    return first_obstacle ? first_obstacle : metric->reason;
}

static int sample_metrics(struct profile *profile, tally_error *error)
{
    size_t failures = 0;
    VECTOR_EACH (metric, &profile->selection.metrics.metrics) {
        const char *obstacle = sample_metric(profile, metric);
        if (!obstacle)
            continue;
        if (failures++ == 0)
            error_format(error, EINVAL, "no %s by function: %s", metric->name, obstacle);
        result_note(&profile->result, "No %s by function: %s.", metric->name, obstacle);
    }
    return failures && failures == profile->selection.metrics.metrics.count ? -1 : 0;
}

/* A clock counts the kernel's time whatever it is told, but its samples do leave the kernel out. */
static void note_narrowed_clock(struct profile *profile, const struct event *event)
{
    if (!event_is_clock(event) || !event->parts.items[0].exclude_kernel)
        return;
    result_note(&profile->result,
                "Time in the kernel was not sampled, so shares of %s are of user time alone.",
                event->name);
}

int choose_events(struct profile *profile, struct selection_request request, struct target target,
                  tally_error *error)
{
    struct sampler *sampler = &profile->sampler;
    struct selection *selection = &profile->selection;
    if (request.events.count == 0 && request.metrics.count == 0)
        VECTOR_PUSH(profile->arena, &request.events, DEFAULT_EVENT);
    if (selection_make(selection, profile->arena, sampler->machine, &request, error) ||
        perf_admit(sampler->machine, profile->arena, &selection->events, target, error))
        return -1;
    if (!sampler->pace.amount)
        sampler->pace = pace_default(&selection->events, sampler->machine->host);
    VECTOR_EACH (event, &selection->events) {
        if (event->parts.count && pace_check(&sampler->pace, event, sampler->machine->host, error))
            return -1;
        sampler_admit(sampler, event, target);
        note_narrowed_clock(profile, event);
        VECTOR_PUSH(profile->arena, &profile->sampled_of_event, NO_INDEX);
    }
    for (size_t i = 0; i < selection->asked_count; i++) {
        const struct event *event = &selection->events.items[i];
        if (event->parts.count == 0)
            return FAIL(error, EINVAL, "cannot sample %s: %s", event->name, event->reason);
        sample(profile, i);
    }
    if (sample_metrics(profile, error))
        return -1;
    return sampler->events.count ? 0 : FAIL(error, EINVAL, "name an event or a metric to sample");
}
