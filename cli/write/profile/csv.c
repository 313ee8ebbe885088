#include "support/table.h"
#include "write/profile/writers.h"

static void begin_row(struct table *table, const char *kind, const char *name,
                      const struct function *function, const struct value *value)
{
    table_end_row(table);
    table_text(table, STYLE_PLAIN, kind);
    table_text(table, STYLE_PLAIN, name);
    table_text(table, STYLE_PLAIN, function ? function->name : "");
    table_text(table, STYLE_PLAIN, function ? function_module(function) : "");
    if (!value)
        return;
    table_value(table, STYLE_PLAIN, value);
    table_text(table, STYLE_PLAIN, status_name(value->status));
}

static void add_integer(struct table *table, const char *kind, const char *name, uint64_t integer)
{
    struct value value = value_integer(integer, TALLY_COUNTED);
    begin_row(table, kind, name, NULL, &value);
}

static void add_text(struct table *table, const char *kind, const char *name, const char *text)
{
    if (!text)
        return;
    begin_row(table, kind, name, NULL, NULL);
    table_text(table, STYLE_PLAIN, text);
}

static void add_share(struct table *table, const char *kind, const struct profile_event *event,
                      const struct function *function, struct amount part)
{
    struct value percent = value_number(percent_of(part, event->amount), event->status);
    begin_row(table, kind, event->name, function, &percent);
    table_integer(table, STYLE_PLAIN, part.samples);
}

static void add_event(struct table *table, const struct profile *profile,
                      const struct profile_event *event)
{
    const struct function *functions = profile->functions.items;
    struct value margin = value_number(event->margin_percent, event->status);
    add_integer(table, "samples", event->name, event->amount.samples);
    add_integer(table, "lost", event->name, event->lost);
    add_integer(table, "throttled", event->name, event->throttled);
    add_integer(table, "incomplete_stacks", event->name, event->incomplete_stacks);
    add_text(table, "every", event->name, event->every);
    begin_row(table, "margin", event->name, NULL, &margin);
    VECTOR_EACH (share, &event->functions) {
        if (!function_is_code(&functions[share->function]) && !share->self.samples)
            continue;
        add_share(table, "self", event, &functions[share->function], share->self);
        add_share(table, "total", event, &functions[share->function], share->total);
    }
    VECTOR_EACH (share, &event->lines) {
        add_share(table, "line", event, &functions[share->function], share->self);
        if (!share->line.file)
            continue;
        table_text(table, STYLE_PLAIN, share->line.file);
        table_integer(table, STYLE_PLAIN, share->line.number);
    }
}

static void add_value(struct table *table, const char *kind, const char *name, const char *unit,
                      const struct function *function, const struct value *value)
{
    begin_row(table, kind, name, function, value);
    const char *const rest[] = {NULL, NULL, NULL, unit, value->reason};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        table_text(table, STYLE_PLAIN, rest[i]);
}

static void add_row(struct table *table, const struct result *result,
                    const struct function *function, const struct result_row *row)
{
    for (size_t i = 0; i < result->events.count; i++)
        add_value(table, "count", result->events.items[i].name, result->events.items[i].unit,
                  function, &row->counts[i]);
    for (size_t i = 0; i < result->metrics.metrics.count; i++)
        add_value(table, "metric", result->metrics.metrics.items[i].name,
                  result->metrics.metrics.items[i].unit, function, &row->metrics[i].value);
}

void profile_write_csv(const struct profile *profile, struct output *output)
{
    static const char *const titles[] = {"kind",    "name", "function", "module", "value", "status",
                                         "samples", "file", "line",     "unit",   "reason"};
    const struct result *result = profile->result;
    struct table table = {.arena = result->arena};
    table_columns(&table, titles, COUNT_OF(titles), ALIGN_LEFT);
    VECTOR_EACH (event, &profile->events)
        add_event(&table, profile, event);
    add_row(&table, result, NULL, result->total);
    VECTOR_EACH (own, &profile->function_rows)
        add_row(&table, result, &profile->functions.items[own->function], own->row);
    struct value seconds = value_number(result->total->seconds, TALLY_COUNTED);
    add_text(&table, "info", "subject", result->subject);
    if (seconds.number > 0)
        begin_row(&table, "info", "seconds", NULL, &seconds);
    if (result->has_exit_status)
        add_integer(&table, "info", "exit_status", (uint64_t)result->exit_status);
    VECTOR_EACH (note, &result->notes)
        begin_row(&table, "note", *note, NULL, NULL);
    table_write(&table, output);
}
