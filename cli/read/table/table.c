/* Events and counts, as people type them or save them from a spreadsheet. */
#include "read/place.h"
#include "read/readers.h"
#include "read/table/layout.h"

enum {
    SHORTEST_NANOSECONDS = 100000
};

struct table_reader {
    struct collector *collector;
    struct table_layout layout;
    struct fields fields;
    enum lone_mark lone;
    struct buffer place, run;
    bool started;
};

bool is_count_table(struct lines preview, struct arena *arena, bool titled)
{
    struct table_layout layout = table_layout_find(preview, arena);
    return (layout.header_line && !layout.events.count) || (layout.rows && !titled);
}

static struct text cell(const struct table_reader *reader, enum role role)
{
    return fields_at(&reader->fields, reader->layout.column[role]);
}

/* "2.5 s # by the clock" is 2.5, with a unit. */
static struct text take_numeral(struct text cell, struct count_line *reading)
{
    if (!cell.length || !ascii_is_digit(*cell.start))
        return cell;
    struct text numeral = cell;
    text_split(&cell, '#', &numeral);
    numeral = text_trim(numeral);
    const char *space = memrchr(numeral.start, ' ', numeral.length);
    if (!space || reading->unit.length)
        return numeral;
    struct text unit = {space + 1, numeral.length - (size_t)(space + 1 - numeral.start)};
    if (unit_size(unit) <= 0)
        return numeral;
    reading->unit = unit;
    return text_trim((struct text){numeral.start, (size_t)(space - numeral.start)});
}

/* The numbers that can be read only one way decide for the rest. */
static void learn_decimal_mark(struct table_reader *reader, struct lines preview)
{
    bool conflict = false;
    while (table_next_row(&reader->layout, &reader->fields, &preview)) {
        for (size_t i = 0; i < reader->fields.cells.count; i++) {
            if (!reader->layout.events.count && i != reader->layout.column[ROLE_COUNT])
                continue;
            enum lone_mark mark = numeral_evidence(
                take_numeral(fields_at(&reader->fields, i), &(struct count_line){0}));
            conflict |=
                mark != MARK_UNKNOWN && reader->lone != MARK_UNKNOWN && mark != reader->lone;
            if (mark != MARK_UNKNOWN)
                reader->lone = mark;
        }
    }
    if (conflict)
        reader->lone = MARK_UNKNOWN;
}

static int take_keys(struct table_reader *reader, struct count_line *reading, tally_error *error)
{
    struct text run = cell(reader, ROLE_RUN);
    if (!text_equals(run, buffer_string(&reader->run))) {
        collector_next_run(reader->collector);
        reader->run.length = 0;
        buffer_add_text(&reader->run, run);
    }
    struct text cpu = cell(reader, ROLE_CPU);
    text_take_prefix(&cpu, "CPU");
    cpu = text_trim(cpu);
    uint64_t number = 0;
    reader->place.length = 0;
    if (text_to_unsigned_in(cpu, 10, &number)) {
        buffer_add(&reader->place, "CPU");
        buffer_add_text(&reader->place, cpu);
    } else if (cpu.length && reader->collector->places.count > 1) {
        return FAIL(error, EINVAL,
                    "'%.*s' is no CPU number; delete the row if it is a total, which Tally works "
                    "out itself",
                    TEXT_ARGUMENT(cpu));
    }
    reading->place = (struct text){reader->place.bytes, reader->place.length};
    double seconds = 0;
    if (numeral_plain(cell(reader, ROLE_TIME), &seconds))
        reading->time = place_nanoseconds(seconds);
    return 0;
}

/* No run is that short in nanoseconds, so its writer had seconds or milliseconds in mind. */
static bool lacks_time_unit(const struct count_line *reading)
{
    return !reading->unit.length && value_known(&reading->value) &&
           (!reading->value.is_integer || reading->value.integer < SHORTEST_NANOSECONDS) &&
           text_is(reading->event, METRIC_DURATION);
}

static int add_count(struct table_reader *reader, struct count_line *reading, struct text numeral,
                     tally_error *error)
{
    numeral = take_numeral(numeral, reading);
    /* No one who separates cells with commas also uses them as decimal marks. */
    bool comma_groups = reader->lone == MARK_UNKNOWN && *reader->layout.separator.start == ',' &&
                        memchr(numeral.start, ',', numeral.length);
    if (table_cell_is_absent(numeral)) {
        if (!count_line_take_absence(reading, numeral))
            reading->value = value_unavailable(TALLY_CAUSE_NOT_COUNTED, "the table has no count");
    } else if (numeral_require(numeral, comma_groups ? MARK_GROUPS : reader->lone, &reading->value,
                               error)) {
        return -1;
    } else if (reading->value.status == TALLY_ESTIMATED) {
        result_note(reader->collector->result,
                    "Counts such as 1.23E+12 have lost digits, and so are "
                    "estimates. Save them in a number format.");
    }
    if (lacks_time_unit(reading))
        return FAIL(error, EINVAL, "%s needs a unit, as in '%.*s s' or '%.*s ms'", METRIC_DURATION,
                    TEXT_ARGUMENT(numeral), TEXT_ARGUMENT(numeral));
    for (tally_status status = TALLY_ESTIMATED; status <= TALLY_SIMULATED; status++)
        if (value_known(&reading->value) && text_is(cell(reader, ROLE_STATUS), status_name(status)))
            reading->value.status = status;
    return collector_add(reader->collector, reading, error);
}

static int read_event_columns(struct table_reader *reader, struct count_line *reading,
                              tally_error *error)
{
    for (size_t i = 0; i < reader->layout.events.count; i++) {
        bool is_key = false;
        for (enum role role = 0; role < ROLE_TOTAL; role++)
            is_key |= reader->layout.column[role] == i;
        reading->event = reader->layout.events.items[i];
        reading->unit = cell(reader, ROLE_UNIT);
        if (!is_key && add_count(reader, reading, fields_at(&reader->fields, i), error))
            return -1;
    }
    return 0;
}

/* Numbers that no title explains may be more counts, or the rest of this one. */
static bool has_stray_number(const struct table_reader *reader)
{
    const struct table_layout *layout = &reader->layout;
    size_t first = layout->header_line ? layout->width : layout->column[ROLE_UNIT];
    struct text next = fields_at(&reader->fields, first);
    return next.length && ascii_is_digit(*next.start);
}

static int read_row(struct table_reader *reader, tally_error *error)
{
    const struct table_layout *layout = &reader->layout;
    reader->started |= layout->header_line || table_row_fits(layout, &reader->fields);
    struct count_line reading = {
        .event = cell(reader, ROLE_EVENT), .unit = cell(reader, ROLE_UNIT), .percent_running = 100};
    struct text numeral = cell(reader, ROLE_COUNT);
    bool is_caption =
        !numeral.length && !layout->events.count &&
        (!reading.event.length || memchr(reading.event.start, ' ', reading.event.length));
    if (!reader->started || is_caption || text_is(reading.event, "total") ||
        table_is_title(numeral, ROLE_COUNT))
        return 0;
    if (has_stray_number(reader))
        return FAIL(error, EINVAL,
                    "the row has more than one number; name the columns in a header such as "
                    "event,count, and put quotes around a number that holds the separator");
    if (take_keys(reader, &reading, error))
        return -1;
    if (layout->events.count)
        return read_event_columns(reader, &reading, error);
    if (!reading.event.length)
        return FAIL(error, EINVAL, "the count %.*s has no event name", TEXT_ARGUMENT(numeral));
    return add_count(reader, &reading, numeral, error);
}

int count_table_read(struct collector *collector, struct lines *lines, tally_error *error)
{
    struct arena *arena = collector->arena;
    struct table_reader reader = {.collector = collector,
                                  .layout = table_layout_find(lines_preview(lines), arena),
                                  .place.arena = arena,
                                  .run.arena = arena};
    reader.fields = (struct fields){.separator = reader.layout.separator, .unquoted.arena = arena};
    collector->refuses_repeats = true;
    learn_decimal_mark(&reader, lines_preview(lines));
    while (table_next_row(&reader.layout, &reader.fields, lines))
        if (read_row(&reader, error))
            return lines_blame(lines, error);
    return 0;
}
