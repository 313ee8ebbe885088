#include "measure/wishes.h"

struct wishes {
    size_t possible, impossible;
    const char *name, *reason; /* of the first that is impossible */
};

const char *wishes_obstacle_to_metric(const struct selection *selection,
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

static void enter(struct wishes *wishes, const char *name, const char *obstacle)
{
    if (!obstacle) {
        wishes->possible++;
    } else if (!wishes->impossible++) {
        wishes->name = name;
        wishes->reason = obstacle;
    }
}

int wishes_check(const struct selection *selection, obstacle_finder *obstacle_to, void *context,
                 bool strict, tally_error *error)
{
    struct wishes wishes = {0};
    for (size_t i = 0; i < selection->asked_count; i++)
        enter(&wishes, selection->events.items[i].name, obstacle_to(context, i));
    VECTOR_EACH (metric, &selection->metrics.metrics)
        enter(&wishes, metric->name,
              wishes_obstacle_to_metric(selection, metric, obstacle_to, context));
    if (!wishes.impossible || (wishes.possible && !strict))
        return 0;
    if (wishes.impossible == 1)
        return FAIL(error, ENOTSUP, "cannot count %s: %s", wishes.name, wishes.reason);
    return FAIL(error, ENOTSUP, "cannot count %s (nor %zu more): %s", wishes.name,
                wishes.impossible - 1, wishes.reason);
}
