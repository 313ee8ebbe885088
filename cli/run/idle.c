#include "run/idle.h"

static bool is_clock(const struct event *event)
{
    return event->parts.count && event->parts.items->kind == PMU_SOFTWARE &&
           event->privilege == PRIVILEGE_IGNORED;
}

static bool takes_busy_time(const struct selection *selection, const struct metric *metric)
{
    VECTOR_EACH (definition, &selection->metrics.definitions)
        if (text_is(definition->name, metric->name))
            return false;
    VECTOR_EACH (formula, &metric->formulas)
        VECTOR_EACH (input, &formula->inputs) {
            size_t event = selection->event_of_input.items[*input];
            if (event != NO_INDEX && is_clock(&selection->events.items[event]))
                return true;
        }
    return false;
}

void idle_refuse_metrics(struct selection *selection, const struct selection_request *request)
{
    struct metric_set *set = &selection->metrics;
    size_t kept = 0;
    VECTOR_EACH (metric, &set->metrics) {
        if (takes_busy_time(selection, metric)) {
            if (!request->metrics.count)
                continue;
            metric->formulas.count = 0;
            metric->reason = "on whole CPUs task-clock includes idle time; count a command or a "
                             "process, or see 'busy' in tally top";
        }
        set->metrics.items[kept++] = *metric;
    }
    set->metrics.count = kept;
}
