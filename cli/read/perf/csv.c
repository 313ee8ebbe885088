/*
 * The output of perf stat -x, which quotes nothing:
 * [time,] [place, [CPUs,]] count, unit, event, [cgroup,] [variance%,] run time, percent, metrics
 */
#include "read/fields.h"
#include "read/numeral.h"
#include "read/place.h"
#include "read/readers.h"

enum {
    LONGEST_SEPARATOR = 4,
    ENOUGH_ROWS = 200,      /* to choose a separator by */
    FIELDS_AFTER_PLACE = 5, /* at least */
    LONGEST_THREAD_NAME = 64
};

enum row_kind {
    ROW_OTHER,
    ROW_BAD_COUNT,
    ROW_SHORT, /* without the run time, as before Linux 4.1 */
    ROW_FULL
};

struct parsed_row {
    struct count_line count;
    struct text numeral;
    bool has_cgroup_field, is_mean;
};

static bool is_digits(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_digit(text.start[i]))
            return false;
    return text.length > 0;
}

static bool separator_is(const struct fields *fields, const char *choices)
{
    return fields->separator.length == 1 && strchr(choices, *fields->separator.start);
}

/* A decimal comma splits a number in two when it is the separator too. */
static size_t number_width(const struct fields *fields, size_t at, const char *suffix)
{
    struct text decimals = fields_at(fields, at + 1);
    if (*suffix && !text_take_suffix(&decimals, suffix))
        return 1;
    bool is_split = (decimals.length == 2 || decimals.length == 6) &&
                    *fields->separator.start == ',' && is_digits(decimals) &&
                    is_digits(fields_at(fields, at));
    return is_split ? 2 : 1;
}

/* perf gives the percentage two decimals, which a spreadsheet may drop. */
static bool take_times(const struct fields *fields, size_t at, bool as_written, double *percent)
{
    struct text run_time = fields_at(fields, at);
    struct text share =
        fields_span(fields, at + 1, as_written ? number_width(fields, at + 1, "") : 1);
    double number = 0;
    if (as_written ? !is_digits(run_time) || share.length < 4 ||
                         ascii_is_digit(share.start[share.length - 3])
                   : !numeral_plain(run_time, &number))
        return false;
    /* A counter can run a little longer than it was enabled. */
    if (!numeral_plain(share, &number) || number > 101)
        return false;
    *percent = number;
    return true;
}

/* The field of the run time, which ends the names however many separators they hold; or 0. */
static size_t find_times(const struct fields *fields, size_t event, double *percent)
{
    for (int as_written = 1; as_written >= 0; as_written--)
        for (size_t at = event + 1; at + 1 < fields->cells.count; at++)
            if (take_times(fields, at, as_written, percent))
                return at;
    return 0;
}

/* The field after an event's name, given that the names end before `end`. */
static size_t event_end(const struct fields *fields, size_t first, size_t end)
{
    size_t at = first + 1;
    if (at == end)
        return at;
    /* If events hold the separator, only a cgroup that starts with a slash can be told from them.
     */
    if (separator_is(fields, ":/-_.=")) {
        while (at < end && !text_starts_with(fields_at(fields, at), text_of("/")))
            at++;
        return at;
    }
    at = first + fields_event_width(fields, first);
    at += separator_is(fields, " ") && text_starts_with(fields_at(fields, at), text_of("["));
    return at < end ? at : end;
}

static void take_names(const struct fields *fields, size_t first, size_t end,
                       struct parsed_row *row)
{
    struct text last = fields_at(fields, end - 1);
    double percent = 0;
    row->is_mean = end > first + 1 && last.length && last.start[last.length - 1] == '%' &&
                   numeral_plain((struct text){last.start, last.length - 1}, &percent);
    if (row->is_mean)
        end -= end > first + 2 ? number_width(fields, end - 2, "%") : 1;
    size_t cgroup = event_end(fields, first, end);
    row->count.event = fields_span(fields, first, cgroup - first);
    row->has_cgroup_field = cgroup < end;
    row->count.cgroup = cgroup < end ? fields_span(fields, cgroup, end - cgroup) : text_of("");
}

static enum row_kind parse_count(const struct fields *fields, size_t at, struct parsed_row *row)
{
    struct count_line *count = &row->count;
    size_t width = *fields->separator.start == ' ' && text_is(fields_at(fields, at), "<not")
                       ? 2
                       : number_width(fields, at, "");
    size_t event = at + width + 1;
    row->numeral = fields_span(fields, at, width);
    count->unit = fields_at(fields, event - 1);
    count->event = fields_at(fields, event);
    count->percent_running = 100;
    if (!count->event.length || (count->unit.length && ascii_is_digit(*count->unit.start)))
        return ROW_OTHER;
    size_t times = find_times(fields, event, &count->percent_running);
    /* Rows of ratios, and of perf's default groups of metrics, have a number for an event. */
    double number = 0;
    if (ascii_is_digit(*count->event.start) && numeral_plain(count->event, &number) &&
        (!times || !row->numeral.length || !is_digits(count->event) ||
         count->percent_running < 100))
        return ROW_OTHER;
    take_names(fields, event, times ? times : fields->cells.count, row);
    if (count_line_read_value(count, row->numeral, MARK_IS_DECIMAL, NULL))
        return times && (row->numeral.length || !ascii_is_digit(*count->event.start))
                   ? ROW_BAD_COUNT
                   : ROW_OTHER;
    return times                                                                  ? ROW_FULL
           : fields->cells.count <= event + fields_event_width(fields, event) + 2 ? ROW_SHORT
                                                                                  : ROW_OTHER;
}

/* A spreadsheet drops a time's last zeros. It is still known by the count or place after it. */
static bool take_rounded_time(const struct fields *fields, size_t at, bool in_intervals,
                              int64_t *time)
{
    struct text first = fields_at(fields, at);
    if (!first.length || !ascii_is_digit(*first.start) || (is_digits(first) && !in_intervals))
        return false;
    struct text next = fields_at(fields, at + 1);
    if (!next.length ||
        (!ascii_is_digit(*next.start) && *next.start != '<' && place_kind_of(next) == PLACE_NONE) ||
        (first.length < sizeof "1.000" && place_kind_of(next) == PLACE_THREAD && !in_intervals) ||
        (is_digits(first) && number_width(fields, at, "") > 1 && fields_at(fields, at + 2).length))
        return false;
    return place_any_time(first, time);
}

/* A count's further metrics follow its place after empty fields. */
static bool starts_metric(const struct fields *fields, size_t at)
{
    return !fields_at(fields, at).length && !fields_at(fields, at + 1).length &&
           !fields_at(fields, at + 2).length;
}

/* A thread's name may hold anything, and ends in "-123". */
static bool parse_thread(const struct fields *fields, size_t at, struct parsed_row *row)
{
    size_t most = fields->cells.count > at + FIELDS_AFTER_PLACE
                      ? fields->cells.count - at - FIELDS_AFTER_PLACE
                      : 0;
    for (size_t width = most < LONGEST_THREAD_NAME ? most : LONGEST_THREAD_NAME; width; width--) {
        struct text last = fields_at(fields, at + width - 1);
        if (last.length < 2 || !ascii_is_digit(last.start[last.length - 1]) ||
            !memchr(last.start, '-', last.length) || place_kind_of(last) != PLACE_THREAD ||
            (parse_count(fields, at + width, row) != ROW_FULL &&
             !starts_metric(fields, at + width)))
            continue;
        struct text whole = fields_span(fields, at, width);
        row->count.place = place_kind_of(whole) == PLACE_THREAD ? whole : last;
        return true;
    }
    return false;
}

static enum row_kind parse_row(const struct fields *fields, bool in_intervals,
                               struct parsed_row *row)
{
    *row = (struct parsed_row){0};
    size_t at = 0;
    while (*fields->separator.start == ' ' && at < fields->cells.count &&
           !fields_at(fields, at).length)
        at++;
    struct text first = text_trim(fields_at(fields, at));
    at += place_time(first, &row->count.time) || text_equals(first, "summary") ||
          take_rounded_time(fields, at, in_intervals, &row->count.time);
    if (parse_thread(fields, at, row))
        return row->numeral.length ? ROW_FULL : ROW_OTHER;
    enum place_kind kind = place_kind_of(fields_at(fields, at));
    if (kind != PLACE_NONE)
        row->count.place = fields_at(fields, at++);
    enum row_kind found = parse_count(fields, at + (kind == PLACE_OF_CPUS), row);
    /* Events with "percore" have no number of CPUs under -A. */
    if (kind == PLACE_OF_CPUS && found != ROW_FULL) {
        struct parsed_row other = *row;
        if (parse_count(fields, at, &other) == ROW_FULL)
            return *row = other, ROW_FULL;
    }
    return found;
}

static bool has_only_titles(const struct fields *fields)
{
    VECTOR_EACH (cell, &fields->cells)
        if (cell->length && ascii_is_digit(*cell->start))
            return false;
    return true;
}

static bool has_perfs_unit(const struct count_line *count)
{
    return !count->unit.length || unit_size(count->unit) > 0 || text_is(count->unit, "Joules");
}

static size_t score(struct lines preview, struct arena *arena, struct text separator)
{
    struct fields fields = {.separator = separator, .unquoted.arena = arena, .in_one_line = true};
    size_t points = 0, titles = 0;
    /* The command's own output may come first, but nearly any text has spaces. */
    size_t lines = *separator.start == ' ' ? ENOUGH_ROWS : SAMPLE_LINES;
    if (!memmem(preview.rest.start, preview.rest.length, separator.start, separator.length))
        return 0;
    for (size_t full = 0;
         full < ENOUGH_ROWS && preview.number < lines && fields_next(&fields, &preview);) {
        struct parsed_row row;
        enum row_kind kind = parse_row(&fields, false, &row);
        /* Under a row of titles, 0,gzip,node1,1200,2.00 is a table's row, though it fits perf's. */
        if (kind == ROW_OTHER && fields.cells.count > 1 && !titles && has_only_titles(&fields))
            titles = fields.cells.count;
        if (fields.cells.count == titles && !has_perfs_unit(&row.count))
            continue;
        bool spaced = ascii_is_space(*separator.start);
        points += kind == ROW_FULL ? 2
                                   : kind == ROW_SHORT && !spaced && !row.count.unit.length &&
                                         !row.count.cgroup.length;
        full += kind == ROW_FULL;
    }
    return points;
}

/* What follows the first field of the last line, for separators other than the usual ones. */
static struct text after_first_field(struct lines preview)
{
    struct text found = {"", 0};
    struct text line;
    while (preview.number < ENOUGH_ROWS && lines_next(&preview, &line)) {
        line = text_trim(line);
        text_take_prefix(&line, "CPU");
        size_t end = 0;
        while (end < line.length && (ascii_is_digit(line.start[end]) || line.start[end] == '.'))
            end++;
        /* With a digit in the separator, 2024-01-01 would be a count and an empty unit. */
        size_t stop = end;
        while (end && stop < line.length && !ascii_is_digit(line.start[stop]))
            stop++;
        if (stop > end)
            found = (struct text){line.start + end, stop - end};
    }
    return found;
}

struct text perf_csv_find_separator(struct lines preview, struct arena *arena)
{
    static const char usual[] = ",;\t|/: ";
    struct text odd = after_first_field(preview);
    struct text best = {"", 0};
    size_t most = 0;
    for (size_t i = 0; i < strlen(usual) + LONGEST_SEPARATOR; i++) {
        struct text separator = i < strlen(usual) ? (struct text){usual + i, 1}
                                                  : (struct text){odd.start, i - strlen(usual) + 1};
        if (i >= strlen(usual) && separator.length > odd.length)
            break;
        size_t points = score(preview, arena, separator);
        if (points > most) {
            most = points;
            best = (struct text){arena_copy(arena, separator.start, separator.length),
                                 separator.length};
        }
    }
    return best;
}

struct perf_csv_reader {
    struct collector *collector;
    struct fields fields;
    bool any_full;
    size_t rows_of_run, cgroup_fields;
};

static int read_row(struct perf_csv_reader *reader, tally_error *error)
{
    struct collector *collector = reader->collector;
    struct parsed_row row;
    enum row_kind kind = parse_row(&reader->fields, collector_in_intervals(collector), &row);
    /* A whole number is a time only before a count. */
    if (kind != ROW_FULL && row.count.time)
        kind = parse_row(&reader->fields, false, &row);
    struct text first =
        fields_span(&reader->fields, 0, kind == ROW_FULL ? 1 : reader->fields.cells.count);
    if (kind != ROW_FULL && first.length && *first.start == '#' &&
        (first.length == 1 || first.start[1] == ' ')) {
        if (text_take_prefix(&first, PERF_RUN_START)) {
            collector_next_run(collector);
            reader->rows_of_run = reader->cgroup_fields = 0;
        }
        return 0;
    }
    if (kind == ROW_BAD_COUNT)
        return numeral_require(row.numeral, MARK_IS_DECIMAL, &row.count.value, error);
    if (kind == ROW_SHORT && reader->any_full)
        return FAIL(error, EINVAL,
                    "the line lacks the run time that the others have; if the file was cut off, "
                    "delete this line");
    if (kind == ROW_OTHER && row.count.time && row.numeral.length &&
        ascii_is_digit(*row.numeral.start) && !row.count.event.length)
        return FAIL(error, EINVAL,
                    "the count has no event; if the file was cut off, delete this line");
    /* Until the first full row, lines may be the program's own; but those have no time. */
    if (kind == ROW_OTHER && !((reader->any_full || row.count.time) && row.count.event.length &&
                               row.numeral.length && ascii_is_digit(*row.numeral.start)))
        return 0;
    if (row.count.time && reader->rows_of_run && !collector_in_intervals(collector) &&
        place_kind_of(row.count.place) == PLACE_THREAD)
        return FAIL(error, EINVAL,
                    "the line starts with a time, or with a thread's name that looks like one; "
                    "give each run its own file, or use perf's -j");
    /* With cgroups, perf gives every line a field for one. */
    reader->rows_of_run += kind == ROW_FULL;
    reader->cgroup_fields += kind == ROW_FULL && row.has_cgroup_field;
    if (kind == ROW_OTHER || (reader->cgroup_fields && reader->cgroup_fields < reader->rows_of_run))
        return FAIL(error, EINVAL,
                    "the fields are not those of perf stat -x, perhaps because a name holds the "
                    "separator; save the counts with -x';', and without --metric-only");
    if (row.is_mean && !reader->any_full)
        result_note(collector->result, PERF_UNNUMBERED_RUNS);
    reader->any_full |= kind == ROW_FULL;
    return collector_add(collector, &row.count, error);
}

int perf_csv_read(struct collector *collector, struct lines *lines, struct text separator,
                  tally_error *error)
{
    struct perf_csv_reader reader = {collector, .fields = {.separator = separator,
                                                           .unquoted.arena = collector->arena,
                                                           .in_one_line = true}};
    /* Beside full rows, a short one is the command's own output, or was cut off. */
    struct lines preview = lines_preview(lines);
    size_t first_full = 0;
    for (struct parsed_row row; !first_full && fields_next(&reader.fields, &preview);)
        first_full = parse_row(&reader.fields, false, &row) == ROW_FULL ? preview.number : 0;
    while (fields_next(&reader.fields, lines)) {
        struct parsed_row row;
        if (lines->number < first_full && parse_row(&reader.fields, false, &row) == ROW_SHORT &&
            !row.count.time)
            continue;
        if (read_row(&reader, error))
            return lines_blame(lines, error);
    }
    return 0;
}
