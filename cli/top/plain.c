#include "top/plain.h"

#include "base/clock.h"
#include "support/program.h"
#include "support/table.h"

#include <unistd.h>

enum {
    TIME_WIDTH = 9,
    LABEL_WIDTH = 4,
    NUMBER_WIDTH = 9,
    COUNT_WIDTH = 14
};

struct plain {
    struct output output;
    struct result_writer writer;
    const char *heading; /* the names of the columns last printed */
    string_list said;
};

/* Once each, and apart from the rows. */
static void say_notes(struct top *top, struct plain *plain)
{
    VECTOR_EACH (note, &top->sheet.notes) {
        if (string_list_has(&plain->said, *note))
            continue;
        program_say("%s", *note);
        VECTOR_PUSH(top->arena, &plain->said, arena_string(top->arena, *note));
    }
}

static void add_column(struct table *table, const char *title, size_t width)
{
    table_column(table, title, ALIGN_RIGHT);
    VECTOR_LAST(&table->columns)->width = width > strlen(title) ? width : strlen(title);
}

static void add_columns(struct top *top, struct plain *plain, struct table *table)
{
    struct buffer heading = {.arena = table->arena};
    add_column(table, "time", TIME_WIDTH);
    add_column(table, dimension_name(fold_dimension(top->choices.fold)), LABEL_WIDTH);
    VECTOR_EACH (column, &top->sheet.columns) {
        bool is_percent = strcmp(column->unit, "%") == 0;
        add_column(table, arena_format(table->arena, "%s%s", column->name, is_percent ? "%" : ""),
                   top->choices.raw && !is_percent ? COUNT_WIDTH : NUMBER_WIDTH);
        buffer_format(&heading, "%s ", column->name);
    }
    table->no_header = plain->heading && strcmp(plain->heading, buffer_string(&heading)) == 0;
    if (!table->no_header)
        plain->heading = arena_string(top->arena, buffer_string(&heading));
}

static int show_rows(struct top *top, tally_error *error)
{
    struct plain *plain = top->presenter;
    struct table table = {.arena = &top->sheet.arena, .streamed = true};
    say_notes(top, plain);
    if (plain->output.format == FORMAT_CSV || plain->output.format == FORMAT_JSON)
        return result_write_interval(&plain->writer, &top->counting.result,
                                     counting_rows(&top->counting, top->choices.fold), error);
    add_columns(top, plain, &table);
    VECTOR_EACH (line, &top->sheet.lines) {
        table_cell(&table, STYLE_PLAIN, "%.3f", seconds_of(top->counting.read_at));
        if (line->number < 0)
            table_cell(&table, STYLE_PLAIN, "all");
        else
            table_cell(&table, STYLE_PLAIN, "%lld", (long long)line->number);
        for (size_t i = 0; i < top->sheet.columns.count; i++)
            table_value(&table, STYLE_PLAIN, &line->values[i]);
    }
    table_write(&table, &plain->output);
    return output_flush(&plain->output, error);
}

int plain_run(struct top *top, const struct output_options *options, tally_error *error)
{
    struct plain plain = {.writer.output = &plain.output};
    if (output_open(&plain.output, top->arena, options, STDOUT_FILENO, true, error))
        return -1;
    if (plain.output.format == FORMAT_HTML) {
        output_abandon(&plain.output);
        return FAIL(error, EINVAL, "top writes no page; use 'tally stat -a -A -I 1000 -o %s'",
                    options->path);
    }
    top->presenter = &plain;
    top->show = show_rows;
    int status = loop_run(&top->loop, error);
    top->presenter = NULL;
    if (status == 0)
        return output_close(&plain.output, error);
    output_abandon(&plain.output);
    /* A reader such as head has seen enough. */
    return error->code == EPIPE ? 0 : -1;
}
