/* Feeds a row's counts to the metrics' formulas, each from one time slice where it can. */
#include "result/result.h"

/* An input that one metric takes from a slice's copy, and not from the event's total. */
struct substitution {
    size_t metric, input, column;
};

struct input_source {
    size_t column; /* NO_INDEX for the elapsed time, and for what is missing */
    double scale;
    const char *missing; /* why it has no column */
};

struct result_binding {
    struct input_source *sources;              /* one for each input */
    VECTOR(struct substitution) substitutions; /* in the order of their metrics */
    struct metric_input *scratch;              /* for result_evaluate_row */
};

/* Maps an event's total and a time slice to the column of its count in that slice. */
static struct map index_slices(struct result *result)
{
    struct map columns = {0};
    for (size_t i = 0; i < result->events.count; i++) {
        const struct result_event *event = &result->events.items[i];
        const size_t key[] = {event->is_copy ? event->original : i, event->slice};
        if (!event->slice)
            continue;
        struct map_entry *entry = map_add(&columns, result->arena, key, sizeof key);
        if (entry)
            entry->index = i;
        result->failed |= !entry;
    }
    return columns;
}

static size_t column_in_slice(const struct map *columns, size_t event, size_t slice)
{
    const size_t key[] = {event, slice};
    return map_find(columns, key, sizeof key);
}

/* The slice that holds the most of the inputs, and at least two; or 0. */
static size_t fullest_slice(const struct result *result, const struct map *columns,
                            const index_list *inputs, size_t slice_count)
{
    size_t best = 0;
    size_t most = 1;
    for (size_t slice = 1; slice <= slice_count && most < inputs->count; slice++) {
        size_t held = 0;
        VECTOR_EACH (input, inputs)
            held += column_in_slice(columns, result->binding->sources[*input].column, slice) !=
                    NO_INDEX;
        if (held > most) {
            most = held;
            best = slice;
        }
    }
    return best;
}

static bool has_all_inputs(const struct result *result, const struct metric_formula *formula)
{
    VECTOR_EACH (input, &formula->inputs)
        if (result->binding->sources[*input].missing)
            return false;
    return true;
}

static void prefer_one_slice(struct result *result, const struct map *columns, size_t metric,
                             size_t slice_count)
{
    VECTOR_EACH (formula, &result->metrics.metrics.items[metric].formulas) {
        if (!has_all_inputs(result, formula))
            continue;
        size_t slice = fullest_slice(result, columns, &formula->inputs, slice_count);
        VECTOR_EACH (input, &formula->inputs) {
            size_t total = result->binding->sources[*input].column;
            size_t column = column_in_slice(columns, total, slice);
            if (column != NO_INDEX && column != total)
                RESULT_PUSH(result, &result->binding->substitutions,
                            (struct substitution){metric, *input, column});
        }
        return;
    }
}

static void forget_metrics(const row_list *rows)
{
    VECTOR_EACH (row, rows) {
        (*row)->metrics = NULL;
        forget_metrics(&(*row)->parts);
    }
}

void result_set_metrics(struct result *result, const struct metric_set *metrics,
                        const size_t *event_of_input)
{
    size_t count = metrics->inputs.count;
    struct result_binding *binding = RESULT_NEW(result, struct result_binding, 1);
    struct input_source *sources = RESULT_NEW(result, struct input_source, count);
    struct metric_input *scratch = RESULT_NEW(result, struct metric_input, count);
    if (result->failed)
        return;
    *binding = (struct result_binding){.sources = sources, .scratch = scratch};
    result->metrics = *metrics;
    result->binding = binding;
    if (result->total)
        result->total->metrics = NULL;
    forget_metrics(&result->rows);
    forget_metrics(&result->timeline);

    for (size_t i = 0; i < count; i++) {
        const char *name = metrics->inputs.items[i];
        sources[i] = (struct input_source){.column = NO_INDEX, .scale = 1};
        if (text_is(text_of(name), METRIC_DURATION))
            continue;
        sources[i].column = event_of_input ? event_of_input[i] : result_find_event(result, name);
        if (sources[i].column == NO_INDEX)
            sources[i].missing = result_format(result, "%s was not counted", name);
    }
    size_t slice_count = 0;
    VECTOR_EACH (event, &result->events)
        if (event->is_copy && event->slice > slice_count)
            slice_count = event->slice;
    if (!slice_count)
        return;
    struct map columns = index_slices(result);
    for (size_t i = 0; i < metrics->metrics.count; i++)
        prefer_one_slice(result, &columns, i, slice_count);
}

void result_scale_input(struct result *result, size_t input, double factor)
{
    if (result->binding)
        result->binding->sources[input].scale = factor;
}

static double sharers_of(const struct result *result, const struct result_row *row, size_t column)
{
    if (result->events.items[column].sharing != SHARED_BY_CORE || key_has(&row->key, BY_CPU))
        return 1;
    VECTOR_EACH (constant, &result->constants)
        if (strcmp(constant->name, METRIC_SHARERS) == 0)
            return constant->value;
    return 1;
}

static struct value scaled_count(const struct result_row *row, size_t column, double scale)
{
    struct value count = row->counts[column];
    value_scale(&count, scale);
    return count;
}

static struct metric_input input_of(const struct result *result, const struct result_row *row,
                                    const struct input_source *source)
{
    if (source->column != NO_INDEX)
        return (struct metric_input){.value = scaled_count(row, source->column, source->scale),
                                     .privilege = result->events.items[source->column].privilege,
                                     .sharers = sharers_of(result, row, source->column)};
    const char *reason = source->missing ? source->missing : "the elapsed time is not known";
    return (struct metric_input){.value = !source->missing && row->seconds > 0
                                              ? value_number(row->seconds, TALLY_COUNTED)
                                              : value_unavailable(TALLY_CAUSE_UNSUPPORTED, reason),
                                 .privilege = PRIVILEGE_IGNORED};
}

double result_time_share(const struct result *result, const char *core_type)
{
    double own = 0;
    double all = 0;
    VECTOR_EACH (time, &result->core_times) {
        all += time->seconds;
        own += core_type && strcmp(time->core_type, core_type) == 0 ? time->seconds : 0;
    }
    return all > 0 ? own / all : -1;
}

/* The zeros of a core type on which nothing ran say nothing about the work. */
static bool saw_no_work(const struct result *result, const struct result_row *row,
                        const struct metric *metric, const struct metric_input *inputs)
{
    if (!metric->pmu_name || !metric->formulas.count)
        return false;
    if (row == result->total && result_time_share(result, metric->pmu_name) == 0)
        return true;
    bool nothing_ran = false;
    VECTOR_EACH (formula, &metric->formulas)
        VECTOR_EACH (input, &formula->inputs)
            nothing_ran |= inputs[*input].value.nothing_ran;
    return nothing_ran;
}

static struct metric_outcome outcome_of(const struct result *result, const struct result_row *row,
                                        const struct metric *metric,
                                        const struct metric_input *inputs)
{
    struct metric_outcome outcome = metric_evaluate(metric, inputs);
    bool has_inputs = value_known(&outcome.value) || outcome.value.cause == TALLY_CAUSE_UNDEFINED;
    if (has_inputs && saw_no_work(result, row, metric, inputs))
        return (struct metric_outcome){
            value_unavailable(TALLY_CAUSE_NOT_COUNTED,
                              metric->level
                                  ? "nothing ran on that core type"
                                  : "nothing ran on the core type that has its events; use --pin"),
            NULL};
    return outcome;
}

void result_compute_metrics(const struct result *result, struct result_row *row,
                            struct metric_input *inputs)
{
    const struct result_binding *binding = result->binding;
    const struct input_source *sources = binding->sources;
    for (size_t i = 0; i < result->metrics.inputs.count; i++)
        inputs[i] = input_of(result, row, &sources[i]);

    const struct substitution *swaps = binding->substitutions.items;
    for (size_t metric = 0, next = 0; metric < result->metrics.metrics.count; metric++) {
        size_t first = next;
        for (; next < binding->substitutions.count && swaps[next].metric == metric; next++)
            if (!result_count_is_blank(&row->counts[swaps[next].column]))
                inputs[swaps[next].input].value =
                    scaled_count(row, swaps[next].column, sources[swaps[next].input].scale);
        row->metrics[metric] =
            outcome_of(result, row, &result->metrics.metrics.items[metric], inputs);
        for (; first < next; first++)
            inputs[swaps[first].input] = input_of(result, row, &sources[swaps[first].input]);
    }
}

void result_evaluate_row(struct result *result, struct result_row *row)
{
    size_t count = result->metrics.metrics.count;
    if (!row->metrics) {
        row->metrics = RESULT_NEW(result, struct metric_outcome, count);
        for (size_t i = 0; row->metrics && i < count; i++)
            row->metrics[i].value =
                value_unavailable(TALLY_CAUSE_NOT_COUNTED, "it was not computed");
    }
    if (!result->failed && result->binding)
        result_compute_metrics(result, row, result->binding->scratch);
}

void result_evaluate(struct result *result)
{
    row_list rows = result_list_rows(result);
    VECTOR_EACH (row, &rows)
        result_evaluate_row(result, *row);
}
