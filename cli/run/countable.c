/* Whether a run is worth making. */
#include "measure/wishes.h"
#include "run/session.h"
#include "support/program.h"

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
static const char *obstacle_to(void *context, size_t event)
{
    struct session *session = context;
    enum tool_event tool = session->selection.events.items[event].tool;
    if (tool == TOOL_DURATION || (tool && session_counts_command(session)) ||
        switches_cover(&session->switches, event) || session_left_event(session, event))
        return NULL;
    return measurement_obstacle(session->measurement, event);
}

const char *session_advice(struct session *session)
{
    bool unsupported = false;
    bool denied = false;
    for (size_t i = 0; i < session->selection.events.count; i++) {
        const struct event *event = &session->selection.events.items[i];
        unsupported |= event->cause == TALLY_CAUSE_UNSUPPORTED && !event->tool;
        denied |= event->cause == TALLY_CAUSE_DENIED && !switches_cover(&session->switches, i) &&
                  !event->kernel_only;
    }
    bool no_counters = unsupported && session->wants_core_counters &&
                       !host_core_pmus(session->counting.machine->host).count;
    if (!no_counters && !denied)
        return NULL;
    if (session->wants_core_counters && session_counts_command(session) &&
        program_simulator_path(session->result->arena, NULL))
        return "--sim counts instructions, branches and cache misses without counters; "
               "'tally doctor' says what this machine can count";
    return "'tally doctor' says what this machine can count";
}

int session_check_countable(struct session *session, tally_error *error)
{
    tally_error refusal;
    if (!wishes_check(&session->selection, obstacle_to, session, session->request->strict,
                      &refusal))
        return 0;
    const char *advice = session_advice(session);
    return FAIL(error, refusal.code, "%s%s%s", refusal.message, advice ? ". " : "",
                advice ? advice : "");
}
