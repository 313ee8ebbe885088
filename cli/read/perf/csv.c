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
    SEPARATOR_SAMPLE_LINES = 200
};

enum row_kind {
    ROW_OTHER,
    ROW_BAD_COUNT,
    ROW_SHORT, /* without the run time, as before Linux 4.1 */
    ROW_FULL
};

static bool is_digits(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!ascii_is_digit(text.start[i]))
            return false;
    return text.length > 0;
}

/* A decimal comma splits a number in two when it is the separator too. */
static void join_decimals(struct fields *fields, size_t at, const char *suffix)
{
    struct text decimals = fields_at(fields, at + 1);
    if (decimals.length && *fields->separator.start == ',' && text_take_suffix(&decimals, suffix) &&
        (decimals.length == 2 || decimals.length == 6) && is_digits(decimals) &&
        is_digits(fields_at(fields, at)))
        fields_join(fields, at, 2);
}

/* A spreadsheet drops a time's last zeros. It is still known by the count or CPU after it. */
static bool take_rounded_time(const struct fields *fields, size_t at, struct count_line *reading)
{
    struct text first = fields_at(fields, at);
    struct text next = fields_at(fields, at + 1);
    double seconds = 0;
    if (!next.length || is_digits(first) ||
        (!ascii_is_digit(*next.start) && *next.start != '<' && place_kind_of(next) == PLACE_NONE) ||
        !numeral_plain(first, &seconds))
        return false;
    reading->time = place_nanoseconds(seconds);
    return true;
}

static size_t take_prefixes(struct fields *fields, struct count_line *reading)
{
    size_t at = 0;
    while (*fields->separator.start == ' ' && at < fields->cells.count &&
           !fields_at(fields, at).length)
        at++;
    struct text first = text_trim(fields_at(fields, at));
    at += place_time(first, &reading->time) || text_equals(first, "summary") ||
          take_rounded_time(fields, at, reading);
    first = fields_at(fields, at);
    if (!first.length || is_digits(first))
        return at;
    enum place_kind kind = place_kind_of(first);
    if (kind != PLACE_NONE)
        reading->place = fields_at(fields, at++);
    return at + (kind == PLACE_OF_CPUS);
}

static bool is_percentage(struct text text)
{
    return text.length && text.start[text.length - 1] == '%';
}

static bool take_times(struct fields *fields, size_t at, struct count_line *reading)
{
    join_decimals(fields, at, "%");
    struct text next = fields_at(fields, at);
    if (at < fields->cells.count && !is_percentage(next) &&
        !(next.length && ascii_is_digit(*next.start)))
        reading->cgroup = fields_at(fields, at++);
    join_decimals(fields, at, "%");
    at += is_percentage(fields_at(fields, at));
    if (fields_at(fields, at + 2).length == 2 && !text_equals(fields_at(fields, at + 1), "100"))
        join_decimals(fields, at + 1, "");
    double run_time = 0;
    return (is_digits(fields_at(fields, at)) || numeral_plain(fields_at(fields, at), &run_time)) &&
           numeral_plain(fields_at(fields, at + 1), &reading->percent_running);
}

/* With -x: a name runs up to the numbers after it, as in sched:sched_switch:k. */
static void join_at_colons(struct fields *fields, size_t first)
{
    size_t end = first + 1;
    for (struct text next; (next = fields_at(fields, end)).length; end++)
        if (ascii_is_digit(*next.start) || *next.start == '/')
            break;
    if (end > first + 1)
        fields_join(fields, first, end - first);
}

static enum row_kind parse_row(struct fields *fields, struct count_line *reading,
                               struct text *numeral)
{
    *reading = (struct count_line){.percent_running = 100};
    size_t at = take_prefixes(fields, reading);
    if (*fields->separator.start == ' ' && text_is(fields_at(fields, at), "<not") &&
        at + 1 < fields->cells.count)
        fields_join(fields, at, 2);
    join_decimals(fields, at, "");
    *numeral = fields_at(fields, at);
    reading->unit = fields_at(fields, at + 1);
    if (*fields->separator.start != '/')
        fields_join_event(fields, at + 2);
    if (*fields->separator.start == ':' && fields->separator.length == 1)
        join_at_colons(fields, at + 2);
    reading->event = fields_at(fields, at + 2);
    if (!reading->event.length || is_digits(reading->event) ||
        (reading->unit.length && ascii_is_digit(*reading->unit.start)))
        return ROW_OTHER;
    bool full = take_times(fields, at + 3, reading);
    enum lone_mark lone = count_line_may_have_fraction(reading) ? MARK_IS_DECIMAL : MARK_GROUPS;
    if (numeral_read(*numeral, lone, &reading->value) != NUMERAL_READ &&
        !count_line_take_absence(reading, *numeral))
        return full ? ROW_BAD_COUNT : ROW_OTHER;
    return full ? ROW_FULL : fields->cells.count <= at + 5 ? ROW_SHORT : ROW_OTHER;
}

static size_t score(struct lines preview, struct arena *arena, struct text separator)
{
    struct fields fields = {.separator = separator, .unquoted.arena = arena};
    size_t points = 0;
    while (preview.number < SEPARATOR_SAMPLE_LINES && fields_next(&fields, &preview)) {
        struct count_line reading;
        struct text numeral;
        enum row_kind kind = parse_row(&fields, &reading, &numeral);
        bool spaced = ascii_is_space(*separator.start);
        points += kind == ROW_FULL ? 2 : kind == ROW_SHORT && !spaced && !reading.unit.length;
    }
    return points;
}

/* What follows the first field of the last line, for separators other than the usual ones. */
static struct text after_first_field(struct lines preview)
{
    struct text found = {"", 0};
    struct text line;
    while (preview.number < SEPARATOR_SAMPLE_LINES && lines_next(&preview, &line)) {
        line = text_trim(line);
        text_take_prefix(&line, "CPU");
        size_t end = 0;
        while (end < line.length && (ascii_is_digit(line.start[end]) || line.start[end] == '.'))
            end++;
        if (end && end < line.length)
            found = (struct text){line.start + end, line.length - end};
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

static int read_row(struct collector *collector, struct fields *fields, bool *any_full,
                    tally_error *error)
{
    struct text first = fields_at(fields, 0);
    if (first.length && *first.start == '#' && (first.length == 1 || first.start[1] == ' ')) {
        if (text_take_prefix(&first, PERF_RUN_START))
            collector_next_run(collector);
        return 0;
    }
    struct count_line reading;
    struct text numeral;
    enum row_kind kind = parse_row(fields, &reading, &numeral);
    if (kind == ROW_BAD_COUNT)
        return numeral_require(numeral, MARK_IS_DECIMAL, &reading.value, error);
    if (kind == ROW_SHORT && *any_full)
        return FAIL(error, EINVAL,
                    "the line lacks the run time that the others have; if the file was cut off, "
                    "delete this line");
    /* Until the first full row, lines may be the program's own; but those have no time. */
    if (kind == ROW_OTHER && (*any_full || reading.time) && reading.event.length &&
        numeral.length && ascii_is_digit(*numeral.start))
        return FAIL(error, EINVAL,
                    "the fields are not those of perf stat -x, perhaps because a name holds the "
                    "separator; save the counts with -x';'");
    *any_full |= kind == ROW_FULL;
    return kind == ROW_OTHER ? 0 : collector_add(collector, &reading, error);
}

int perf_csv_read(struct collector *collector, struct lines *lines, struct text separator,
                  tally_error *error)
{
    struct fields fields = {.separator = separator, .unquoted.arena = collector->arena};
    bool any_full = false;
    while (fields_next(&fields, lines))
        if (read_row(collector, &fields, &any_full, error))
            return lines_blame(lines, error);
    return 0;
}
