/*
 * The tables of likwid-perfctr and likwid-mpirun, as text or with -O. Each group, in each region,
 * has a table of counts with a column for each hardware thread. Its metrics and STAT tables are
 * computed again.
 */
#include "read/fields.h"
#include "read/numeral.h"
#include "read/readers.h"

enum likwid_table {
    LIKWID_NONE,
    LIKWID_COUNTS,
    LIKWID_TIMES /* of a region, or among the metrics */
};

struct likwid_reader {
    struct collector *collector;
    struct fields fields;
    enum likwid_table table;
    size_t first_number;
    string_list places;
    struct text region;
    struct map tables_of_region;
    bool has_run; /* for the table of counts that comes next */
};

static struct text cell(const struct likwid_reader *reader, size_t index)
{
    return fields_at(&reader->fields, index);
}

/* "HWThread 3", and "Core 3" before LIKWID 5. likwid-mpirun's are "host:rank:cpu". */
static const char *place_named(struct arena *arena, struct text title)
{
    uint64_t cpu = 0;
    struct text number = title;
    if ((text_take_prefix(&number, "HWThread") || text_take_prefix(&number, "Core")) &&
        text_to_unsigned_in(text_trim(number), 10, &cpu))
        return arena_format(arena, "CPU%llu", (unsigned long long)cpu);
    return memchr(title.start, ':', title.length) ? arena_copy(arena, title.start, title.length)
                                                  : NULL;
}

static bool heads_counts(const struct likwid_reader *reader)
{
    return text_is(cell(reader, 0), "Event") && text_is(cell(reader, 1), "Counter");
}

static bool split(struct likwid_reader *reader, struct text line)
{
    fields_split(&reader->fields, line);
    /* LIKWID leaves no cell empty, but its bars, its padding and spreadsheets add some. */
    field_list *cells = &reader->fields.cells;
    size_t kept = 0;
    VECTOR_EACH (each, cells)
        if (each->length)
            cells->items[kept++] = *each;
    cells->count = kept;
    return kept > 1 && (*reader->fields.separator.start != '|' || *text_trim(line).start == '|');
}

struct text likwid_find_separator(struct lines preview, struct arena *arena)
{
    struct likwid_reader reader = {.fields = {.unquoted.arena = arena, .in_one_line = true}};
    for (struct text line; lines_next(&preview, &line);)
        for (const char *separator = "|,;\t"; *separator && text_contains(line, "Counter");
             separator++) {
            reader.fields.separator = (struct text){separator, 1};
            if (split(&reader, line) && heads_counts(&reader) &&
                place_named(arena, cell(&reader, 2)))
                return reader.fields.separator;
        }
    return text_of("");
}

/* "Region NAME, Group 1: MEM", "TABLE,Region NAME,Group 1 Raw,MEM,5", or "Region: NAME". */
static void read_heading(struct likwid_reader *reader, struct text line)
{
    line = text_trim(line);
    if (text_take_prefix(&line, "TABLE") && line.length)
        line = (struct text){line.start + 1, line.length - 1};
    if (text_starts_with(line, text_of("Group ")))
        reader->region.length = 0;
    if (!text_take_prefix(&line, "Region: ")) {
        size_t end = text_take_prefix(&line, "Region ") ? line.length : 0;
        while (end && !text_starts_with((struct text){line.start + end, line.length - end},
                                        text_of("Group ")))
            end--;
        if (!end)
            return;
        line = text_trim((struct text){line.start, end});
        line.length -= line.length > 0;
    }
    reader->region =
        (struct text){arena_copy(reader->collector->arena, line.start, line.length), line.length};
}

/* Groups take turns on the counters, so a region's second table is of another stretch of time. */
static void choose_run(struct likwid_reader *reader)
{
    struct map_entry *entry = map_add(&reader->tables_of_region, reader->collector->arena,
                                      reader->region.start, reader->region.length);
    entry->index = entry->index == NO_INDEX ? 0 : entry->index + 1;
    collector_use_run(reader->collector, entry->index);
}

static void read_header(struct likwid_reader *reader, enum likwid_table table, size_t first_number)
{
    struct arena *arena = reader->collector->arena;
    reader->places.count = 0;
    for (const char *place;
         (place = place_named(arena, cell(reader, first_number + reader->places.count)));)
        VECTOR_PUSH(arena, &reader->places, place);
    reader->table = reader->places.count ? table : LIKWID_NONE;
    reader->first_number = first_number;
    if (reader->table == LIKWID_NONE || text_is(cell(reader, 0), "Metric"))
        return;
    if (!reader->has_run)
        choose_run(reader);
    reader->has_run = table == LIKWID_TIMES;
}

/* An event on several units of the uncore, such as MBOX0C0 and MBOX1C0, is their sum. */
static void name_event(struct likwid_reader *reader, struct count_line *line, bool *is_shared)
{
    struct text options = cell(reader, 1);
    struct text counter;
    text_split(&options, ':', &counter);
    line->is_ratio = text_starts_with(counter, text_of("TMA")) ||
                     text_starts_with(counter, text_of("TMP")) ||
                     text_starts_with(counter, text_of("VTG"));
    *is_shared = !line->is_ratio && !text_starts_with(counter, text_of("PMC")) &&
                 !text_starts_with(counter, text_of("FIXC"));
    line->unit = text_of(text_starts_with(counter, text_of("PWR")) ? "Joules" : "");
    struct buffer name = {.arena = reader->collector->arena};
    buffer_add_text(&name, cell(reader, 0));
    if (options.start)
        buffer_format(&name, ":%.*s", TEXT_ARGUMENT(options));
    if (*is_shared)
        buffer_format(&name, " [%.*s]", TEXT_ARGUMENT(counter));
    line->event = (struct text){name.bytes, name.length};
}

static int read_row(struct likwid_reader *reader, tally_error *error)
{
    struct text name = cell(reader, 0);
    bool is_time = text_is(name, "Runtime (RDTSC) [s]") || text_is(name, "RDTSC Runtime [s]");
    bool is_calls = text_is(name, "call count") || text_is(name, "Region calls");
    if (!is_time && !is_calls && (reader->table != LIKWID_COUNTS || text_is(name, "MERGE")))
        return 0;
    if (reader->fields.cells.count != reader->first_number + reader->places.count)
        return FAIL(
            error, EINVAL,
            "the row has not as many cells as its header; if the file was cut off, delete it");
    struct count_line line = {.region = reader->region};
    bool is_shared = false;
    name_event(reader, &line, &is_shared);
    for (size_t i = 0; i < reader->places.count; i++) {
        struct text numeral = cell(reader, reader->first_number + i);
        bool is_absent =
            text_is(numeral, "-") || text_is(numeral, "nan") || text_is(numeral, "inf");
        line.place = text_of(reader->places.items[i]);
        line.value = value_unavailable(TALLY_CAUSE_NOT_COUNTED, "LIKWID has no count of it");
        line.percent_running = is_absent && !is_shared ? 0 : 100;
        if (!is_absent && numeral_require(numeral, MARK_IS_DECIMAL, &line.value, error))
            return -1;
        /* One thread of each socket reads the uncore, and the others show 0. */
        if (is_time)
            collector_time_spent(reader->collector, &line)->seconds = line.value.number;
        else if (is_calls)
            collector_time_spent(reader->collector, &line)->calls = line.value.integer;
        else if ((!is_shared || !i || line.value.number > 0) &&
                 collector_add(reader->collector, &line, error))
            return -1;
    }
    return 0;
}

static int read_line(struct likwid_reader *reader, struct text line, tally_error *error)
{
    bool is_row = split(reader, line) && !text_is(cell(reader, 0), "TABLE") &&
                  !text_is(cell(reader, 0), "STRUCT");
    if (!is_row) {
        if (text_trim(line).length && reader->fields.cells.count &&
            !text_starts_with(text_trim(line), text_of("+-")))
            reader->table = LIKWID_NONE;
        read_heading(reader, line);
    } else if (heads_counts(reader)) {
        read_header(reader, LIKWID_COUNTS, 2);
    } else if (text_is(cell(reader, 0), "Metric") || text_is(cell(reader, 0), "Region Info")) {
        read_header(reader, LIKWID_TIMES, 1);
    } else if (reader->table != LIKWID_NONE) {
        return read_row(reader, error);
    }
    return 0;
}

int likwid_read(struct collector *collector, struct lines *lines, struct text separator,
                tally_error *error)
{
    struct likwid_reader reader = {collector, .region = text_of(""),
                                   .fields = {.separator = separator,
                                              .unquoted.arena = collector->arena,
                                              .in_one_line = true}};
    collector_next_run(collector);
    for (struct text line; lines_next(lines, &line);)
        if (read_line(&reader, line, error))
            return lines_blame(lines, error);
    return 0;
}
