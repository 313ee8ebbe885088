#include "profile/writers.h"
#include "support/number.h"
#include "support/table.h"
#include "write/summary.h"

enum {
    FEW_SAMPLES = 50,
    WIDTH_BESIDE_NAME = 64,
    SHORTEST_NAME = 40,
    MAJOR_CALLER_PERCENT = 5
};

struct report {
    const struct profile *profile;
    struct output *output;
    size_t row_limit;
};

/* A C++ name can fill a screen. */
static void add_name(const struct report *report, struct table *table, const char *name)
{
    size_t width = report->output->width;
    size_t room =
        width > WIDTH_BESIDE_NAME + SHORTEST_NAME ? width - WIDTH_BESIDE_NAME : SHORTEST_NAME;
    if (width && text_width(text_of(name)) > room)
        table_cell(table, STYLE_PLAIN, "%.*s...", (int)text_line_length(text_of(name), room - 3),
                   name);
    else
        table_text(table, STYLE_PLAIN, name);
}

static void add_share(struct table *table, enum style style, struct amount part,
                      struct amount whole)
{
    table_cell(table, style, "%.1f%%", percent_of(part, whole));
    table_integer(table, STYLE_DIM, part.samples);
}

static void write_spaced(const struct report *report, struct table *table)
{
    if (table->cells.count == 0)
        return;
    table_write(table, report->output);
    if (report->output->format == FORMAT_TEXT)
        buffer_add(&report->output->pending, "\n");
}

static void write_functions(const struct report *report, const struct summary *summary,
                            struct amount whole)
{
    struct table table = {.arena = report->profile->arena};
    table_column(&table, "Self", ALIGN_RIGHT);
    table_column(&table, "Samples", ALIGN_RIGHT);
    table_column(&table, "Total", ALIGN_RIGHT);
    table_column(&table, "Samples", ALIGN_RIGHT);
    table_column(&table, "Module", ALIGN_LEFT);
    table_column(&table, "Function", ALIGN_LEFT);
    size_t rows = 0;
    VECTOR_EACH (share, &summary->functions) {
        const struct function *function = &report->profile->functions.all.items[share->function];
        bool is_major_caller = function_is_code(function) && share->total.samples > 1 &&
                               percent_of(share->total, whole) >= MAJOR_CALLER_PERCENT;
        if ((!share->self.samples && !is_major_caller) || rows++ >= report->row_limit)
            continue;
        add_share(&table, STYLE_BOLD, share->self, whole);
        add_share(&table, STYLE_PLAIN, share->total, whole);
        table_text(&table, STYLE_DIM, function_module(function));
        add_name(report, &table, function->name);
    }
    write_spaced(report, &table);
}

static void write_lines(const struct report *report, const struct summary *summary,
                        struct amount whole)
{
    struct table table = {.arena = report->profile->arena};
    table_column(&table, "Self", ALIGN_RIGHT);
    table_column(&table, "Samples", ALIGN_RIGHT);
    table_column(&table, "Line", ALIGN_LEFT);
    table_column(&table, "Function", ALIGN_LEFT);
    for (size_t i = 0; i < summary->lines.count && i < report->row_limit; i++) {
        const struct location *location = summary->lines.items[i].location;
        add_share(&table, STYLE_BOLD, summary->lines.items[i].self, whole);
        if (location->file)
            table_cell(&table, STYLE_PLAIN, "%s:%d", basename(location->file), location->line);
        else
            table_text(&table, STYLE_DIM, "no line information");
        add_name(report, &table, report->profile->functions.all.items[location->function].name);
    }
    write_spaced(report, &table);
}

static void write_event(const struct report *report, size_t event)
{
    const struct profile *profile = report->profile;
    const struct sampled_event *sampled = &profile->sampler.events.items[event];
    const struct summary *summary = &profile->summaries[event];
    uint64_t samples = sampled->amount.samples;
    output_paragraph(report->output, STYLE_BOLD, "%s every %s: %s sample%s, %s lost, %s throttled",
                     sampled->event->name, profile->sampler.pace.text,
                     number_grouped(samples).digits, samples == 1 ? "" : "s",
                     number_grouped(sampled->lost).digits,
                     number_grouped(sampled->throttled).digits);
    if (samples == 0)
        return;
    output_paragraph(report->output, STYLE_DIM,
                     "Shares are estimates, within %.1f points. %.1f%% of the stacks are whole.",
                     margin_percent(sampled),
                     100.0 * (double)(samples - summary->incomplete_stacks) / (double)samples);
    if (samples < FEW_SAMPLES)
        output_paragraph(report->output, STYLE_WARNING,
                         "That is few samples: run for longer, or use a smaller --every.");
    write_functions(report, summary, sampled->amount);
    write_lines(report, summary, sampled->amount);
}

static void add_metric_row(const struct report *report, struct table *table,
                           const struct result_row *row, const char *name)
{
    const struct profile *profile = report->profile;
    for (size_t i = 0; i < profile->result.metrics.metrics.count; i++)
        table_quantity(table, STYLE_BOLD, row->metrics[i].value,
                       profile->result.metrics.metrics.items[i].unit);
    for (size_t i = 0; i < profile->result.events.count; i++)
        if (profile->sampled_of_event.items[i] != NO_INDEX)
            table_quantity(table, STYLE_PLAIN, row->counts[i],
                           profile->result.events.items[i].unit);
    add_name(report, table, name);
}

static void add_titled_column(struct table *table, const char *name, const char *unit)
{
    table_column(table, table_title(table->arena, name, unit), ALIGN_RIGHT);
}

static void write_metrics(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct result *result = &profile->result;
    struct table table = {.arena = profile->arena};
    VECTOR_EACH (metric, &result->metrics.metrics)
        add_titled_column(&table, metric->name, metric->unit);
    for (size_t i = 0; i < result->events.count; i++)
        if (profile->sampled_of_event.items[i] != NO_INDEX)
            add_titled_column(&table, result->events.items[i].name, result->events.items[i].unit);
    table_column(&table, "Function", ALIGN_LEFT);
    add_metric_row(report, &table, result->total, "[the whole run]");
    for (size_t i = 0; i < profile->metrics.count && i < report->row_limit; i++)
        add_metric_row(report, &table, profile->metrics.items[i].row,
                       profile->metrics.items[i].function->name);
    output_paragraph(report->output, STYLE_BOLD,
                     "Metrics by function, without callees (~ marks an estimate)");
    write_spaced(report, &table);
}

void profile_write_tables(const struct profile *profile, size_t row_limit, struct output *output)
{
    struct report report = {profile, output, row_limit};
    output_paragraph(output, STYLE_ACCENT, "Profile of %s, %s s", profile->result.subject,
                     number_rounded(profile->seconds).digits);
    for (size_t i = 0; i < profile->sampler.events.count; i++)
        write_event(&report, i);
    if (profile->result.metrics.metrics.count)
        write_metrics(&report);
    summary_write_exit_status(output, &profile->result);
    VECTOR_EACH (note, &profile->result.notes)
        output_paragraph(output, STYLE_WARNING, "%s", *note);
}
