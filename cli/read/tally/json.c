/* Tally's JSON: one document, or a line for each interval and then the totals. */
#include "write/json.h"
#include "read/capacity.h"
#include "read/place.h"
#include "read/readers.h"
#include "read/tally/stored.h"

#include <limits.h>

static struct text text_at(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return text_of(string ? string : "");
}

static const char *string_at(struct stored *stored, const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? stored_string(stored, text_of(string)) : NULL;
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static struct stored_field field_of(const char *name, const json_t *value)
{
    return (struct stored_field){text_of(name),
                                 text_of(json_is_string(value) ? json_string_value(value) : ""),
                                 json_number_value(value)};
}

static bool is_field(const json_t *value)
{
    return json_is_string(value) || json_is_number(value) || json_is_true(value);
}

static void read_strings(struct stored *stored, const json_t *array, string_list *strings)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            VECTOR_PUSH(
                stored->result->arena, strings,
                stored_string(stored, text_of(json_string_value(json_array_get(array, i)))));
}

static int read_value(struct stored *stored, const json_t *object, struct value *value,
                      tally_error *error)
{
    tally_status status = TALLY_UNAVAILABLE;
    const json_t *number = json_object_get(object, "value");
    if (stored_status(text_at(object, "status"), &status, error))
        return -1;
    if (status == TALLY_UNAVAILABLE) {
        *value = value_unavailable(TALLY_CAUSE_NOT_COUNTED, string_at(stored, object, "reason"));
        for (tally_cause cause = TALLY_CAUSE_UNSUPPORTED; cause <= TALLY_CAUSE_UNDEFINED; cause++)
            if (text_is(text_at(object, "cause"), cause_name(cause)))
                value->cause = cause;
        result_restore_blank(value);
        return 0;
    }
    if (!json_is_number(number))
        return FAIL(error, EINVAL, "a value that is %s must be a number", status_name(status));
    *value = json_is_integer(number) && json_integer_value(number) >= 0
                 ? value_integer((uint64_t)json_integer_value(number), status)
                 : value_number(json_number_value(number), status);
    if (status != TALLY_COUNTED) {
        value->coverage = number_at(object, "coverage");
        value->has_bounds = json_object_get(object, "low") && json_object_get(object, "high");
        value->low = number_at(object, "low");
        value->high = number_at(object, "high");
    }
    return 0;
}

static struct statistics spread_of(const json_t *object)
{
    return statistics_from(stored_whole(number_at(object, "samples"), 0x1p62),
                           number_at(object, "mean"), number_at(object, "stddev"),
                           number_at(object, "min"), number_at(object, "max"));
}

static int read_count(struct stored *stored, struct result_row *row, json_t *object,
                      tally_error *error)
{
    struct result *result = stored->result;
    struct text name = text_at(object, "event");
    if (!name.length)
        return FAIL(error, EINVAL, "a count has no \"event\"");
    size_t known = result->events.count;
    size_t column = stored_event(stored, row, name);
    for (void *at = column >= known || row == result->total ? json_object_iter(object) : NULL; at;
         at = json_object_iter_next(object, at))
        if (is_field(json_object_iter_value(at)))
            stored_describe_event(stored, column,
                                  field_of(json_object_iter_key(at), json_object_iter_value(at)));
    if (read_value(stored, object, &row->counts[column], error))
        return -1;
    if (json_object_get(object, "spread"))
        result_spread(result, row)[column] = spread_of(json_object_get(object, "spread"));
    const json_t *slices = json_object_get(object, "slices");
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        size_t copy =
            stored_copy(stored, column, stored_whole(number_at(slice, "slice"), MOST_EVENTS));
        if (read_value(stored, slice, &row->counts[copy], error) || capacity_check(result, error))
            return -1;
    }
    return capacity_check(result, error);
}

static const struct metric_formula *describe_metric(struct stored *stored, const json_t *object,
                                                    struct metric *metric)
{
    struct arena *arena = stored->result->arena;
    metric->description = string_at(stored, object, "description");
    metric->better =
        (enum better)stored_choice(text_at(object, "better"), better_names, COUNT_OF(better_names));
    metric->group = string_at(stored, object, "group");
    metric->parent = string_at(stored, object, "parent");
    metric->level = (unsigned)stored_whole(number_at(object, "level"), UCHAR_MAX);
    metric->advice = string_at(stored, object, "advice");
    struct metric_formula formula = {.text = string_at(stored, object, "formula"),
                                     .assumes = string_at(stored, object, "assumes")};
    if (!formula.text)
        return NULL;
    /* A fallback is known by not being the first. */
    VECTOR_PUSH(arena, &metric->formulas, formula);
    if (json_is_true(json_object_get(object, "fallback")))
        VECTOR_PUSH(arena, &metric->formulas, formula);
    return VECTOR_LAST(&metric->formulas);
}

static int read_metric(struct stored *stored, struct result_row *row, const json_t *object,
                       tally_error *error)
{
    struct result *result = stored->result;
    size_t known = result->metrics.metrics.count;
    size_t index = stored_metric(stored, row, text_at(object, "name"));
    struct metric *metric = &result->metrics.metrics.items[index];
    if (index >= known)
        metric->unit = stored_string(stored, text_at(object, "unit"));
    if (row == result->total)
        row->metrics[index].formula = describe_metric(stored, object, metric);
    return read_value(stored, object, &row->metrics[index].value, error) ||
                   capacity_check(result, error)
               ? -1
               : 0;
}

static int read_row(struct stored *stored, struct result_key key, json_t *object,
                    tally_error *error)
{
    struct result_row *row = stored_row(stored, key);
    if (!row)
        return 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (is_field(json_object_iter_value(at)))
            stored_describe_row(stored, row,
                                field_of(json_object_iter_key(at), json_object_iter_value(at)));
    const json_t *counts = json_object_get(object, "counts");
    for (size_t i = 0; i < json_array_size(counts); i++)
        if (read_count(stored, row, json_array_get(counts, i), error))
            return -1;
    const json_t *metrics = json_object_get(object, "metrics");
    for (size_t i = 0; i < json_array_size(metrics); i++)
        if (read_metric(stored, row, json_array_get(metrics, i), error))
            return -1;
    return capacity_check(stored->result, error);
}

static struct result_key key_in(struct stored *stored, const json_t *object)
{
    struct result_key key = {0};
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        const json_t *at = json_object_get(object, dimension_name(by));
        if (!at && by == BY_REGION)
            at = json_object_get(object, "name");
        if (dimension_is_label(by) ? json_is_string(at) : json_is_number(at))
            key = stored_key_with(stored, key, by, field_of("", at));
    }
    return key;
}

/* NOLINTNEXTLINE(misc-no-recursion): a region or a run holds rows, and those hold none */
static int read_rows(struct stored *stored, const json_t *holder, bool nested, tally_error *error)
{
    for (enum dimension by = 0; by < DIMENSION_COUNT; by++) {
        const json_t *array = json_object_get(holder, row_array_names[by]);
        for (size_t i = 0; i < json_array_size(array); i++) {
            json_t *object = json_array_get(array, i);
            struct result_key key = key_in(stored, object);
            if (!key.dimensions)
                return FAIL(error, EINVAL, "a row of \"%s\" does not say which %s it is",
                            row_array_names[by], dimension_name(by));
            if (read_row(stored, key, object, error) ||
                (!nested && read_rows(stored, object, true, error)))
                return -1;
        }
    }
    return 0;
}

static void describe_run(struct stored *stored, json_t *document)
{
    struct result *result = stored->result;
    result->elapsed = spread_of(json_object_get(document, "seconds_spread"));
    read_strings(stored, json_object_get(document, "command"), &result->command);
    read_strings(stored, json_object_get(document, "notes"), &result->notes);
    result->profile = json_incref(json_object_get(document, "profile"));
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(document, "constants"), name, value) VECTOR_PUSH(
        result->arena, &result->constants,
        (struct metric_constant){stored_string(stored, text_of(name)), json_number_value(value)});
}

static int read_document(struct stored *stored, json_t *document, bool *ended, tally_error *error)
{
    if (!json_is_number(json_object_get(document, "format")) ||
        !json_is_array(json_object_get(document, "counts")))
        return FAIL(error, EINVAL,
                    "this JSON has no \"format\" and \"counts\", so it is no result of Tally's, "
                    "nor the output of perf stat -j");
    if (stored_check_format(number_at(document, "format"), error))
        return -1;
    if (*ended)
        return FAIL(error, EINVAL, "a second result starts here; give each its own file");
    if (json_object_get(document, "time"))
        return read_row(stored, key_of(BY_TIME, place_nanoseconds(number_at(document, "time"))),
                        document, error);
    *ended = true;
    describe_run(stored, document);
    return read_row(stored, (struct result_key){0}, document, error)
               ? -1
               : read_rows(stored, document, false, error);
}

/* Counts the lines of the text that it passes over. */
static void advance(struct lines *lines, size_t length)
{
    for (size_t i = 0; i < length; i++)
        lines->number += lines->rest.start[i] == lines->ending;
    lines->rest = (struct text){lines->rest.start + length, lines->rest.length - length};
}

/* The document that starts on `line`, which was the last one read. */
static json_t *parse_document(struct lines *lines, struct text line, tally_error *error)
{
    json_error_t fault;
    json_t *document = json_loadb(line.start, line.length, 0, &fault);
    if (document)
        return document;
    lines->rest =
        (struct text){line.start, (size_t)(lines->rest.start - line.start) + lines->rest.length};
    if (json_error_code(&fault) == json_error_premature_end_of_input) {
        lines_read_rest(lines);
        document =
            json_loadb(lines->rest.start, lines->rest.length, JSON_DISABLE_EOF_CHECK, &fault);
    }
    if (document) {
        advance(lines, (size_t)fault.position);
        lines->number--;
        return document;
    }
    lines->number += fault.line > 0 ? (size_t)fault.line - 1 : 0;
    error_format(error, EINVAL, "the JSON is damaged or cut off (%s)", fault.text);
    return NULL;
}

int tally_json_read(struct result *result, struct lines *lines, tally_error *error)
{
    struct stored stored = {.result = result, .arena = lines->window.arena};
    bool ended = false;
    struct text line;
    while (lines_next(lines, &line)) {
        /* A result saved from standard error lies among the command's own messages. */
        line = text_trim(line);
        if (!line.length || *line.start != '{')
            continue;
        struct lines start = *lines;
        json_t *document = parse_document(lines, line, error);
        if (!document)
            return lines_blame(lines, error);
        int failed = read_document(&stored, document, &ended, error);
        json_decref(document);
        if (failed)
            return lines_blame(&start, error);
    }
    stored_finish(&stored);
    return 0;
}
