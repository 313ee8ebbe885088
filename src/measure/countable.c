#include "measure/countable.h"

struct obstacle_count {
    size_t possible, impossible;
    const char *name, *reason; /* of the first that is impossible */
};

const char *selection_obstacle_to_metric(const struct selection *selection,
                                         const struct metric *metric, obstacle_finder *obstacle_to,
                                         void *context)
{
    const char *first = metric->reason;
    VECTOR_EACH (formula, &metric->formulas) {
        const char *obstacle = NULL;
        VECTOR_EACH (input, &formula->inputs) {
            size_t event = selection->event_of_input.items[*input];
            if (!obstacle && event != NO_INDEX)
                obstacle = obstacle_to(context, event);
        }
        if (!obstacle)
            return NULL;
        first = first ? first : obstacle;
    }
    return first;
}

static void add_obstacle(struct obstacle_count *found, const char *name, const char *obstacle)
{
    if (!obstacle) {
        found->possible++;
    } else if (!found->impossible++) {
        found->name = name;
        found->reason = obstacle;
    }
}

int selection_check_countable(const struct selection *selection, obstacle_finder *obstacle_to,
                              void *context, bool strict, tally_error *error)
{
    struct obstacle_count found = {0};
    for (size_t i = 0; i < selection->asked_count; i++)
        add_obstacle(&found, selection->events.items[i].name, obstacle_to(context, i));
    VECTOR_EACH (metric, &selection->metrics.metrics)
        add_obstacle(&found, metric->name,
                     selection_obstacle_to_metric(selection, metric, obstacle_to, context));
    if (!found.impossible || (found.possible && !strict))
        return 0;
    if (found.impossible == 1)
        return FAIL(error, ENOTSUP, "cannot count %s: %s", found.name, found.reason);
    return FAIL(error, ENOTSUP, "cannot count %s (nor %zu more): %s", found.name,
                found.impossible - 1, found.reason);
}
