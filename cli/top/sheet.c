#include "top/sheet.h"
#include "result/remarks.h"

#include <math.h>
#include <stdlib.h>

struct filling {
    struct sheet *sheet;
    remark_list missing, partial; /* why columns have no values, or lack some */
};

static bool is_lasting(const struct value *value)
{
    return value->cause == TALLY_CAUSE_UNSUPPORTED || value->cause == TALLY_CAUSE_DENIED;
}

/* Keeps the values that have been put after the last column, unless they can never be known. */
static void add_column(struct filling *filling, struct sheet_column column)
{
    struct sheet *sheet = filling->sheet;
    const char *reason = NULL;
    bool hopeless = true, any_known = false;
    VECTOR_EACH (line, &sheet->lines) {
        const struct value *value = &line->values[sheet->columns.count];
        hopeless = hopeless && !value_known(value) && is_lasting(value);
        any_known |= value_known(value);
        if (!value_known(value) && value->cause != TALLY_CAUSE_UNDEFINED && !reason)
            reason = value->reason;
        if (value_known(value) && line->number >= 0)
            column.full_scale = fmax(column.full_scale, value->number);
    }
    if (!column.unit)
        column.unit = "";
    if (strcmp(column.unit, "%") == 0)
        column.full_scale = 100;
    /* A zero divisor on an idle CPU needs no note, unless it empties the column. */
    if (!reason && !any_known)
        reason = sheet->lines.items->values[sheet->columns.count].reason;
    if (reason)
        remarks_add(any_known ? &filling->partial : &filling->missing, &sheet->arena, column.name,
                    reason);
    if (!hopeless)
        VECTOR_PUSH(&sheet->arena, &sheet->columns, column);
}

static struct value *next_cell(const struct sheet *sheet, size_t line)
{
    return &sheet->lines.items[line].values[sheet->columns.count];
}

static void add_events(struct filling *filling, const struct top_counting *counting,
                       const row_list *rows, bool with_implied)
{
    for (size_t index = 0; index < counting->busy_column; index++) {
        const struct result_event *event = &counting->result.events.items[index];
        if (event->is_copy || (event->implied && !with_implied))
            continue;
        for (size_t i = 0; i < rows->count; i++)
            *next_cell(filling->sheet, i) = rows->items[i]->counts[index];
        add_column(filling, (struct sheet_column){.name = event->name,
                                                  .unit = event->unit,
                                                  .description = event->resolved});
    }
}

static void add_metrics(struct filling *filling, const struct result *result, const row_list *rows)
{
    for (size_t index = 0; index < result->metrics.metrics.count; index++) {
        const struct metric *metric = &result->metrics.metrics.items[index];
        for (size_t i = 0; i < rows->count; i++)
            *next_cell(filling->sheet, i) = rows->items[i]->metrics[index].value;
        add_column(filling, (struct sheet_column){.name = metric->name,
                                                  .unit = metric->unit,
                                                  .description = metric->description});
    }
}

static int compare_lines(const void *left_line, const void *right_line)
{
    const struct sheet_line *left = left_line, *right = right_line;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

/* The largest first, and in either direction the unavailable last. */
static void sort_lines(struct sheet *sheet, const struct sheet_choices *choices)
{
    for (size_t i = 0; choices->sort && i < sheet->columns.count; i++)
        if (text_is(text_of(sheet->columns.items[i].name), choices->sort))
            sheet->sorted = i;
    double direction = choices->reversed ? -1 : 1;
    VECTOR_EACH (line, &sheet->lines) {
        const struct value *value = sheet->sorted == NO_INDEX ? NULL : &line->values[sheet->sorted];
        if (!value)
            line->rank = direction * (double)line->number;
        else
            line->rank = value_known(value) ? direction * -value->number : HUGE_VAL;
    }
    qsort(sheet->lines.items + 1, sheet->lines.count - 1, sizeof *sheet->lines.items,
          compare_lines);
}

static void note_offline(struct sheet *sheet, const struct top_counting *counting)
{
    const struct top_subject *subject = counting->subject;
    const char *listed = host_read(subject->machine->host, "/sys/devices/system/cpu/present");
    id_list present = {0}, offline = {0};
    struct buffer note = {.arena = &sheet->arena};
    if (!subject->cpus.count && listed)
        id_list_parse(&present, &sheet->arena, text_of(listed), NULL);
    VECTOR_EACH (cpu, subject->cpus.count ? &subject->cpus : &present)
        if (!id_list_has(&counting->request.cpus, *cpu))
            VECTOR_PUSH(&sheet->arena, &offline, *cpu);
    buffer_add(&note, "Offline: CPU ");
    id_list_format(&offline, &note);
    if (offline.count)
        VECTOR_PUSH(&sheet->arena, &sheet->notes, buffer_string(&note));
}

static void note_gaps(struct sheet *sheet, const char *lead, const remark_list *gaps)
{
    VECTOR_EACH (gap, gaps)
        VECTOR_PUSH(&sheet->arena, &sheet->notes,
                    arena_format(&sheet->arena, "%s %s: %s", lead,
                                 remark_names(gap, &sheet->arena, SIZE_MAX), gap->remark));
}

void sheet_fill(struct sheet *sheet, struct top_counting *counting,
                const struct sheet_choices *choices)
{
    const struct result *result = &counting->result;
    const row_list *rows = counting_rows(counting, choices->fold);
    struct filling filling = {.sheet = sheet};
    size_t most_columns = 1 + result->events.count + result->metrics.metrics.count;
    sheet_clear(sheet);
    for (size_t i = 0; i < rows->count; i++) {
        struct sheet_line line = {
            .number = i ? rows->items[i]->key.at[fold_dimension(choices->fold)] : -1,
            .values = ARENA_NEW(&sheet->arena, struct value, most_columns)};
        line.values[0] = counting_busy(counting, choices->fold, i);
        VECTOR_PUSH(&sheet->arena, &sheet->lines, line);
    }
    add_column(&filling,
               (struct sheet_column){.name = "busy",
                                     .unit = "%",
                                     .description = "Time not idle, by the kernel's clock ticks"});
    add_events(&filling, counting, rows, choices->raw);
    if (!choices->raw)
        add_metrics(&filling, result, rows);
    sort_lines(sheet, choices);

    note_offline(sheet, counting);
    note_gaps(sheet, "No", &filling.missing);
    note_gaps(sheet, "Gaps in", &filling.partial);
}

void sheet_clear(struct sheet *sheet)
{
    arena_free(&sheet->arena);
    *sheet = (struct sheet){.sorted = NO_INDEX};
}
