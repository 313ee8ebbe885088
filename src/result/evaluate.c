/* Feeds a row's counts to the metrics' formulas. */
#include "result/result.h"

/* An input that one metric takes from a slice's copy, and not from the event's total. */
struct substitution {
    size_t metric, input, column;
};

struct result_binding {
    size_t *column_of_input;
    double *scale_of_input;
    const char **missing; /* for each input, what to say if it has no column */
    size_t duration_input;
    VECTOR(struct substitution) substitutions; /* in the order of their metrics */
    struct metric_input *inputs;
};

/* The column with the event's count in that slice, or NO_INDEX. */
static size_t column_in_slice(const struct result *result, size_t event, size_t slice)
{
    if (event == NO_INDEX)
        return NO_INDEX;
    for (size_t i = event + 1; i < result->events.count; i++) {
        const struct result_event *copy = &result->events.items[i];
        if (copy->is_copy && copy->original == event && copy->slice == slice)
            return i;
    }
    return result->events.items[event].slice == slice ? event : NO_INDEX;
}

static size_t fullest_slice(const struct result *result, const index_list *inputs,
                            size_t slice_count)
{
    size_t best = 0;
    size_t most = 1;
    for (size_t slice = 1; slice <= slice_count; slice++) {
        size_t held = 0;
        VECTOR_EACH (input, inputs)
            held += column_in_slice(result, result->binding->column_of_input[*input], slice) !=
                    NO_INDEX;
        if (held > most) {
            most = held;
            best = slice;
        }
    }
    return best;
}

static bool is_there(const struct result *result, const struct metric_formula *formula)
{
    VECTOR_EACH (input, &formula->inputs)
        if (result->binding->missing[*input])
            return false;
    return true;
}

static void prefer_one_slice(struct result *result, size_t metric, size_t slice_count)
{
    VECTOR_EACH (formula, &result->metrics.metrics.items[metric].formulas) {
        if (!is_there(result, formula))
            continue;
        size_t slice = fullest_slice(result, &formula->inputs, slice_count);
        VECTOR_EACH (input, &formula->inputs) {
            size_t total = result->binding->column_of_input[*input];
            size_t column = slice ? column_in_slice(result, total, slice) : NO_INDEX;
            if (column != NO_INDEX && column != total)
                VECTOR_PUSH(result->arena, &result->binding->substitutions,
                            (struct substitution){metric, *input, column});
        }
        return;
    }
}

static void forget_metrics(const row_list *rows)
{
    VECTOR_EACH (row, rows)
        (*row)->metrics = NULL;
}

void result_set_metrics(struct result *result, const struct metric_set *metrics,
                        const size_t *event_of_input)
{
    size_t count = metrics->inputs.count;
    struct result_binding *binding = ARENA_NEW(result->arena, struct result_binding, 1);
    *binding =
        (struct result_binding){.column_of_input = ARENA_NEW(result->arena, size_t, count),
                                .scale_of_input = ARENA_NEW(result->arena, double, count),
                                .missing = ARENA_NEW(result->arena, const char *, count),
                                .duration_input = NO_INDEX,
                                .inputs = ARENA_NEW(result->arena, struct metric_input, count)};
    result->metrics = *metrics;
    result->binding = binding;
    if (result->total)
        result->total->metrics = NULL;
    forget_metrics(&result->rows);
    forget_metrics(&result->timeline);

    for (size_t i = 0; i < count; i++) {
        const char *name = metrics->inputs.items[i];
        binding->scale_of_input[i] = 1;
        size_t *column = &binding->column_of_input[i];
        *column = event_of_input ? event_of_input[i] : result_find_event(result, name);
        if (text_is(text_of(name), METRIC_DURATION)) {
            binding->duration_input = i;
            *column = NO_INDEX;
        } else if (*column == NO_INDEX) {
            binding->missing[i] = arena_format(result->arena, "%s was not counted", name);
        }
    }
    size_t slice_count = 0;
    VECTOR_EACH (event, &result->events)
        if (event->is_copy && event->slice > slice_count)
            slice_count = event->slice;
    for (size_t i = 0; slice_count && i < metrics->metrics.count; i++)
        prefer_one_slice(result, i, slice_count);
}

void result_scale_input(struct result *result, size_t input, double factor)
{
    result->binding->scale_of_input[input] = factor;
}

static void load_count(const struct result_binding *binding, size_t input,
                       const struct value *count)
{
    binding->inputs[input].value = *count;
    value_scale(&binding->inputs[input].value, binding->scale_of_input[input]);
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

static void load_input(const struct result *result, const struct result_row *row, size_t input)
{
    const struct result_binding *binding = result->binding;
    size_t column = binding->column_of_input[input];
    struct metric_input *loaded = &binding->inputs[input];
    if (column != NO_INDEX) {
        load_count(binding, input, &row->counts[column]);
        loaded->privilege = result->events.items[column].privilege;
        loaded->sharers = sharers_of(result, row, column);
        return;
    }
    bool is_duration = input == binding->duration_input;
    const char *reason = is_duration ? "the elapsed time is not known" : binding->missing[input];
    *loaded =
        (struct metric_input){.value = is_duration && row->seconds > 0
                                           ? value_number(row->seconds, TALLY_COUNTED)
                                           : value_unavailable(TALLY_CAUSE_UNSUPPORTED, reason),
                              .privilege = PRIVILEGE_IGNORED};
}

static void make_room_for_metrics(const struct result *result, struct result_row *row)
{
    if (row->metrics)
        return;
    row->metrics = ARENA_NEW(result->arena, struct metric_outcome, result->metrics.metrics.count);
    for (size_t i = 0; i < result->metrics.metrics.count; i++)
        row->metrics[i].value = value_unavailable(TALLY_CAUSE_NOT_COUNTED, "it was not computed");
}

void result_evaluate_row(const struct result *result, struct result_row *row)
{
    const struct result_binding *binding = result->binding;
    make_room_for_metrics(result, row);
    if (!binding)
        return;
    for (size_t i = 0; i < result->metrics.inputs.count; i++)
        load_input(result, row, i);

    const struct substitution *swaps = binding->substitutions.items;
    for (size_t metric = 0, next = 0; metric < result->metrics.metrics.count; metric++) {
        size_t first = next;
        for (; next < binding->substitutions.count && swaps[next].metric == metric; next++)
            if (!result_count_is_blank(&row->counts[swaps[next].column]))
                load_count(binding, swaps[next].input, &row->counts[swaps[next].column]);
        row->metrics[metric] =
            metric_evaluate(&result->metrics.metrics.items[metric], binding->inputs);
        for (; first < next; first++)
            load_input(result, row, swaps[first].input);
    }
}

void result_evaluate(struct result *result)
{
    result_evaluate_row(result, result_row(result, (struct result_key){0}));
    VECTOR_EACH (row, &result->rows)
        result_evaluate_row(result, *row);
    VECTOR_EACH (row, &result->timeline) {
        result_evaluate_row(result, *row);
        VECTOR_EACH (part, &(*row)->parts)
            result_evaluate_row(result, *part);
    }
}
