/* What the user asked to count: events and metrics by name, resolved for one machine. */
#ifndef PLAN_SELECTION_H
#define PLAN_SELECTION_H

#include "event/event.h"
#include "metric/metric.h"

/* Events that should count at the same time. */
struct bundle {
    const char *metric; /* whose formula names them; NULL for the user's braces */
    index_list events;
};

/* It does not change once it is made. */
struct selection {
    event_list events;  /* those asked for, in order; then those that only metrics need */
    size_t asked_count; /* how many were asked for */
    struct metric_set metrics;
    /* For each of the metrics' inputs. NO_INDEX for the duration, and for what is not counted. */
    index_list event_of_input;
    VECTOR(struct bundle) bundles;
    constant_list constants; /* as the formulas were folded, for the result to keep */
};

/* May narrow an event, or make it unavailable. */
typedef int event_admitter(void *context, struct event *event, tally_error *error);

struct selection_request {
    string_list events, metrics; /* each item is one -e or -M list */
    bool default_if_empty;       /* with neither, take the catalog's default summary */
    constant_list constants;     /* override the machine's */
    enum privilege privilege;    /* of events that have no :u or :k */
    bool times_core_types;       /* for threads: on a hybrid CPU, count something on each type */
    /* NULL, or sees the events asked for, in order, and then each that a formula could use. */
    event_admitter *admit;
    void *admit_context;
};

/* A metric takes the first of its formulas whose events are admitted. With none, it is unavailable.
 */
int selection_make(struct selection *selection, struct arena *arena, struct machine *machine,
                   const struct selection_request *request, tally_error *error);

/* Whether any event has a part on the CPU's own counters. */
bool selection_uses_core_pmu(const struct selection *selection);

/* The machine's catalogs and constants, for those who choose metrics without counting. */
int metric_context_of(struct metric_context *context, struct arena *arena, struct machine *machine,
                      const constant_list *overrides, tally_error *error);
/* Appends the constants that formulas were given. False when memory runs out. */
bool metric_context_constants(const struct metric_context *context, struct arena *arena,
                              constant_list *constants);

#endif
