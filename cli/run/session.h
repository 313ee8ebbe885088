/* What measure() has set up, and the steps that share it. */
#ifndef RUN_SESSION_H
#define RUN_SESSION_H

#include "run/loop.h"
#include "run/measure.h"
#include "run/switches.h"
#include "run/witness.h"

struct session {
    const struct measure_request *request;
    struct result *result;
    struct scope scope;
    struct launch_options launch;
    struct selection selection;
    struct measurement_request counting;
    struct measurement *measurement;
    struct rows rows;
    struct switch_fallback switches;
    bool wants_core_counters;
    bool checked; /* that there is something to count */

    /* Of the pass in progress, or the last one. */
    uint64_t run;
    struct launch command;
    struct loop loop;
    int witness; /* -1 unless a command is counted */
    struct value switch_count;
    bool counting_began;
    tally_error write_error; /* of an interval; its code is 0 if there is none */
};

static inline bool session_counts_command(const struct session *session)
{
    return !scope_has_tasks(&session->scope) && !session->scope.cpus.count;
}

/* Counts from the start of the command, or of the wait, to its end. */
int session_run_pass(struct session *session, size_t pass, tally_error *error);
void session_close_witness(struct session *session);

/* Makes the events that every rank of a node would count alike unavailable, which is no obstacle.
 */
void session_leave_shared_events(struct session *session);
bool session_left_event(const struct session *session, size_t event);
/* With the counters open: fails if nothing asked for can be counted, or if strict, anything. */
int session_check_countable(struct session *session, tally_error *error);
/* What to try when events are unavailable, or NULL. */
const char *session_advice(struct session *session);

#endif
