/* Whether a run is worth making. */
#include "run/session.h"
#include "sim/sim.h"

struct wishes {
    size_t possible, impossible;
    const char *name, *reason; /* of the first that is impossible */
};

static const char left_to_first_rank[] = "it is shared, and the first rank of this node counts it";

void session_leave_shared_events(struct session *session)
{
    bool whole_node = session->scope.all_cpus && !session->scope.cgroups.count;
    VECTOR_EACH (event, &session->selection.events) {
        if (!event->parts.count || (!whole_node && event->parts.items[0].kind != PMU_UNCORE))
            continue;
        event->parts.count = 0;
        event->cause = TALLY_CAUSE_NOT_COUNTED;
        event->reason = left_to_first_rank;
    }
}

bool session_left_event(const struct session *session, size_t event)
{
    return session->selection.events.items[event].reason == left_to_first_rank;
}

/* NULL if the event can be counted. */
static const char *obstacle_to(struct session *session, size_t event)
{
    if (switches_cover(&session->switches, event) || session_left_event(session, event))
        return NULL;
    return measurement_obstacle(session->measurement, event);
}

static const char *obstacle_to_metric(struct session *session, const struct metric *metric)
{
    const char *first = metric->reason;
    VECTOR_EACH (formula, &metric->formulas) {
        const char *obstacle = NULL;
        VECTOR_EACH (input, &formula->inputs) {
            size_t event = session->selection.event_of_input.items[*input];
            if (!obstacle && event != NO_INDEX)
                obstacle = obstacle_to(session, event);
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

const char *session_advice(struct session *session)
{
    bool unsupported = false;
    bool denied = false;
    for (size_t i = 0; i < session->selection.events.count; i++) {
        const struct event *event = &session->selection.events.items[i];
        unsupported |= event->cause == TALLY_CAUSE_UNSUPPORTED;
        denied |= event->cause == TALLY_CAUSE_DENIED && !switches_cover(&session->switches, i) &&
                  !event->kernel_only;
    }
    bool no_counters = unsupported && !host_core_pmus(session->counting.machine->host).count;
    if (!no_counters && !denied)
        return NULL;
    if (session_counts_command(session) && sim_find_tool(session->result->arena, NULL))
        return "--sim counts instructions, branches and cache misses without counters; "
               "'tally doctor' says what this machine can count";
    return "'tally doctor' says what this machine can count";
}

int session_check_countable(struct session *session, tally_error *error)
{
    const struct selection *selection = &session->selection;
    struct wishes wishes = {0};
    for (size_t i = 0; i < selection->asked_count; i++)
        enter(&wishes, selection->events.items[i].name, obstacle_to(session, i));
    VECTOR_EACH (metric, &selection->metrics.metrics)
        enter(&wishes, metric->name, obstacle_to_metric(session, metric));
    if (!wishes.impossible || (wishes.possible && !session->request->strict))
        return 0;
    const char *others =
        wishes.impossible > 1
            ? arena_format(session->result->arena, " (nor %zu more)", wishes.impossible - 1)
            : "";
    const char *advice = session_advice(session);
    return FAIL(error, ENOTSUP, "cannot count %s%s: %s%s%s", wishes.name, others, wishes.reason,
                advice ? ". " : "", advice ? advice : "");
}
