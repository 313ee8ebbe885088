#include "profile/writers.h"
#include "support/table.h"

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

static void add_tally(struct table *table, const char *kind, const char *name, uint64_t count)
{
    struct value value = value_integer(count, TALLY_COUNTED);
    begin_row(table, kind, name, NULL, &value);
}

static void add_share(struct table *table, const char *kind, const struct sampled_event *sampled,
                      const struct function *function, struct amount part)
{
    struct value percent = value_number(percent_of(part, sampled->amount), TALLY_ESTIMATED);
    begin_row(table, kind, sampled->event->name, function, &percent);
    table_integer(table, STYLE_PLAIN, part.samples);
}

static void add_event(struct table *table, const struct profile *profile, size_t event)
{
    const struct sampled_event *sampled = &profile->sampler.events.items[event];
    const struct summary *summary = &profile->summaries[event];
    const struct function *functions = profile->functions.all.items;
    add_tally(table, "samples", sampled->event->name, sampled->amount.samples);
    add_tally(table, "lost", sampled->event->name, sampled->lost);
    add_tally(table, "throttled", sampled->event->name, sampled->throttled);
    add_tally(table, "incomplete_stacks", sampled->event->name, summary->incomplete_stacks);
    VECTOR_EACH (share, &summary->functions) {
        if (!function_is_code(&functions[share->function]) && !share->self.samples)
            continue;
        add_share(table, "self", sampled, &functions[share->function], share->self);
        add_share(table, "total", sampled, &functions[share->function], share->total);
    }
    VECTOR_EACH (line, &summary->lines) {
        add_share(table, "line", sampled, &functions[line->location->function], line->self);
        if (!line->location->file)
            continue;
        table_text(table, STYLE_PLAIN, line->location->file);
        table_integer(table, STYLE_PLAIN, (uint64_t)line->location->line);
    }
}

static void add_metrics(struct table *table, const struct result *result,
                        const struct function *function, const struct result_row *row)
{
    for (size_t i = 0; i < result->metrics.metrics.count; i++)
        begin_row(table, "metric", result->metrics.metrics.items[i].name, function,
                  &row->metrics[i].value);
}

void profile_write_csv(const struct profile *profile, struct output *output)
{
    static const char *const titles[] = {"kind",   "name",    "function", "module", "value",
                                         "status", "samples", "file",     "line"};
    struct table table = {.arena = profile->arena};
    table_columns(&table, titles, COUNT_OF(titles), ALIGN_LEFT);
    for (size_t i = 0; i < profile->sampler.events.count; i++)
        add_event(&table, profile, i);
    add_metrics(&table, &profile->result, NULL, profile->result.total);
    VECTOR_EACH (metrics, &profile->metrics)
        add_metrics(&table, &profile->result, metrics->function, metrics->row);
    VECTOR_EACH (note, &profile->result.notes)
        begin_row(&table, "note", *note, NULL, NULL);
    table_write(&table, output);
}
