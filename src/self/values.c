/* The fuller reads of a counter set: statuses, estimates, snapshots and metrics. */
#include "base/clock.h"
#include "self/set.h"

#include <math.h>
#include <stdlib.h>

struct tally_snapshot {
    const tally_counters *counters;
    const char *failure;
    uint64_t taken_at; /* on the set's clock */
    uint64_t reset_count;
    struct reading readings[];
};

/* What the sums counted over some time. */
struct span_counts {
    const struct recipe *recipe;
    const struct reading *earlier, *later; /* `earlier` may be NULL */
    const char *failure;
    uint64_t nanoseconds;
};

/* Before the event's scale is applied. `times` gets those of its sum that ran least. */
static struct value raw_value(const struct span_counts *span, size_t index, struct reading *times)
{
    const struct event *event = &span->recipe->selection.events.items[index];
    const id_list *sums = &span->recipe->columns.items[index].sums;
    *times = (struct reading){0};
    if (event->tool == TOOL_DURATION && !span->failure)
        return value_integer(span->nanoseconds, TALLY_COUNTED);
    if (!sums->count && event->tool != TOOL_DURATION)
        return value_unavailable(event->cause, event->reason);
    if (span->failure)
        return value_unavailable(TALLY_CAUSE_NOT_COUNTED, span->failure);
    struct value total = value_integer(0, TALLY_COUNTED);
    VECTOR_EACH (sum, sums) {
        struct reading reading = recipe_difference(
            span->recipe, (size_t)*sum, span->earlier ? span->earlier[*sum] : (struct reading){0},
            span->later[*sum]);
        struct value value = reading_value(reading);
        value_add(&total, &value);
        if (sum == sums->items || reading.running < times->running)
            *times = reading;
    }
    return total;
}

static uint64_t count_of(const struct value *raw)
{
    return value_known(raw) ? raw->integer : TALLY_NO_COUNT;
}

int values_read_counts(const tally_counters *counters, uint64_t *counts)
{
    struct reading readings[RECIPE_MOST_SUMS], times;
    struct span_counts span = {&counters->recipe, NULL, readings, set_read(counters, readings), 0};
    span.nanoseconds = set_clock(counters);
    tally_status weakest = TALLY_COUNTED;
    for (size_t i = 0; i < tally_event_count(counters); i++) {
        struct value value = raw_value(&span, i, &times);
        counts[i] = count_of(&value);
        weakest = value.status > weakest ? value.status : weakest;
    }
    return (int)weakest;
}

static tally_value publish(const char *name, const char *unit, const struct value *value)
{
    return (tally_value){.name = name,
                         .unit = unit ? unit : "",
                         .status = value->status,
                         .cause = value->cause,
                         .reason = value_known(value) ? NULL : value->reason,
                         .value = value_known(value) ? value->number : NAN,
                         .count = TALLY_NO_COUNT};
}

static tally_value event_value(const struct span_counts *span, size_t index)
{
    const struct event *event = &span->recipe->selection.events.items[index];
    struct reading times;
    struct value raw = raw_value(span, index, &times);
    tally_value value = publish(event->name, event->unit, &raw);
    value.value *= span->recipe->columns.items[index].scale;
    value.count = count_of(&raw);
    value.enabled = times.enabled;
    value.running = times.running;
    return value;
}

static struct metric_input metric_input(const struct span_counts *span, size_t input)
{
    const struct selection *selection = &span->recipe->selection;
    size_t event = selection->event_of_input.items[input];
    if (event != NO_INDEX) {
        struct reading times;
        struct value value = raw_value(span, event, &times);
        value_scale(&value, span->recipe->columns.items[event].scale);
        return (struct metric_input){.value = value,
                                     .privilege = selection->events.items[event].privilege};
    }
    bool is_duration = text_is(text_of(selection->metrics.inputs.items[input]), METRIC_DURATION);
    return (struct metric_input){
        .value = is_duration
                     ? value_number(seconds_of(span->nanoseconds), TALLY_COUNTED)
                     : value_unavailable(TALLY_CAUSE_NOT_COUNTED, "an input was not counted"),
        .privilege = PRIVILEGE_IGNORED};
}

static void fill_metrics(const struct span_counts *span, tally_value *values, size_t room)
{
    const struct metric_set *set = &span->recipe->selection.metrics;
    struct metric_input *inputs = calloc(set->inputs.count + 1, sizeof *inputs);
    for (size_t i = 0; inputs && i < set->inputs.count; i++)
        inputs[i] = metric_input(span, i);
    for (size_t i = 0; i < room; i++) {
        const struct metric *metric = &set->metrics.items[i];
        struct value value = inputs ? metric_evaluate(metric, inputs).value
                                    : value_unavailable(TALLY_CAUSE_NOT_COUNTED, "out of memory");
        values[i] = publish(metric->name, metric->unit, &value);
    }
    free(inputs);
}

static int fill(const tally_counters *counters, const struct span_counts *span, tally_value *values,
                size_t room)
{
    size_t events = tally_event_count(counters);
    room = room < tally_value_count(counters) ? room : tally_value_count(counters);
    for (size_t i = 0; i < events && i < room; i++)
        values[i] = event_value(span, i);
    if (room > events)
        fill_metrics(span, values + events, room - events);
    tally_status weakest = TALLY_COUNTED;
    for (size_t i = 0; i < room; i++)
        weakest = values[i].status > weakest ? values[i].status : weakest;
    return (int)weakest;
}

int tally_read_values(tally_counters *counters, tally_value *values, size_t room)
{
    struct reading readings[RECIPE_MOST_SUMS];
    struct span_counts span = {&counters->recipe, NULL, readings, set_read(counters, readings), 0};
    span.nanoseconds = set_clock(counters);
    return fill(counters, &span, values, room);
}

tally_snapshot *tally_snapshot_new(tally_counters *counters, tally_error *error)
{
    tally_snapshot *snapshot =
        calloc(1, sizeof *snapshot + counters->recipe.sums.count * sizeof *snapshot->readings);
    if (!snapshot) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    snapshot->counters = counters;
    if (!tally_snapshot_take(snapshot, error))
        return snapshot;
    free(snapshot);
    return NULL;
}

int tally_snapshot_take(tally_snapshot *snapshot, tally_error *error)
{
    snapshot->reset_count = snapshot->counters->reset_count;
    snapshot->taken_at = set_clock(snapshot->counters);
    snapshot->failure = set_read(snapshot->counters, snapshot->readings);
    return snapshot->failure ? FAIL(error, EIO, "%s", snapshot->failure) : 0;
}

void tally_snapshot_free(tally_snapshot *snapshot)
{
    free(snapshot);
}

static const char *mismatch(const tally_snapshot *earlier, const tally_snapshot *later)
{
    if (earlier->counters != later->counters)
        return "the snapshots are of different sets";
    if (earlier->reset_count != later->reset_count)
        return "the set was reset, or the process forked, between the snapshots";
    if (earlier->taken_at > later->taken_at)
        return "the snapshots are in the wrong order; give the earlier one first";
    return earlier->failure ? earlier->failure : later->failure;
}

int tally_difference(const tally_snapshot *earlier, const tally_snapshot *later,
                     tally_value *values, size_t room)
{
    struct span_counts span = {&later->counters->recipe, earlier->readings, later->readings,
                               mismatch(earlier, later), later->taken_at - earlier->taken_at};
    return fill(later->counters, &span, values, room);
}
