/*
 * perf stat's output for people:
 * [time] [place [CPUs]] count [unit] event [cgroup] [# metric] [( +- error% )] [(coverage%)]
 */
#include "read/numeral.h"
#include "read/place.h"
#include "read/readers.h"

#include <math.h>

#define TITLE "Performance counter stats for"

enum {
    THREAD_NAME_WIDTH = 16,   /* to which perf pads it */
    LONGEST_THREAD_NAME = 64, /* of a kernel's worker */
    WIDEST_UNIT = 12,         /* with its padding; an event's is at least 25 */
    MOST_TITLE_LINES = 10000
};

struct text_reader {
    struct collector *collector;
    bool has_titles, in_block, in_table, in_threads;
    bool awaits_coverage; /* which comes after the last of a count's metrics */
    enum lone_mark lone;
    struct statistics table; /* the runs' times, with --table */
};

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static inline void skip_blanks(struct text *line)
{
    const char *at = line->start;
    const char *end = at + line->length;
    /* Most of perf's text is padding. */
    if (at < end && !is_blank(*at))
        return;
    while (end - at >= 8 && memcmp(at, "        ", 8) == 0)
        at += 8;
    if (end - at >= 4 && memcmp(at, "    ", 4) == 0)
        at += 4;
    while (at < end && is_blank(*at))
        at++;
    *line = (struct text){at, (size_t)(end - at)};
}

static void trim_end(struct text *line)
{
    while (line->length >= 4 && memcmp(line->start + line->length - 4, "    ", 4) == 0)
        line->length -= 4;
    while (line->length && is_blank(line->start[line->length - 1]))
        line->length--;
}

static struct text take_bytes(struct text *line, size_t length)
{
    struct text taken = {line->start, length};
    *line = (struct text){line->start + length, line->length - length};
    skip_blanks(line);
    return taken;
}

static size_t word_end(struct text line, size_t from)
{
    while (from < line.length && (line.start[from] > ' ' || !is_blank(line.start[from])))
        from++;
    return from;
}

static struct text take_word(struct text *line)
{
    return take_bytes(line, word_end(*line, 0));
}

/* A count, whose digits one space may group. */
static struct text take_count(struct text *line)
{
    const char *close = *line->start == '<' ? memchr(line->start, '>', line->length) : NULL;
    if (close)
        return take_bytes(line, (size_t)(close - line->start) + 1);
    size_t end = word_end(*line, 0);
    for (size_t digits = 0; end + 3 < line->length && line->start[end] == ' '; digits = 0) {
        while (end + 1 + digits < line->length && ascii_is_digit(line->start[end + 1 + digits]))
            digits++;
        size_t next = word_end(*line, end + 1);
        if (digits != 3 || !ascii_is_digit(line->start[next - 1]))
            break;
        end = next;
    }
    return take_bytes(line, end);
}

static bool starts_count(struct text line)
{
    return line.length && (ascii_is_digit(*line.start) || text_starts_with(line, text_of("<not ")));
}

static bool has_padding(struct text line)
{
    return memmem(line.start, line.length, "  ", 2);
}

/* A thread's name may hold anything, and ends in "-123". Gives its length, or 0. */
static size_t thread_end(struct text line, bool in_threads)
{
    size_t limit = starts_count(line) ? THREAD_NAME_WIDTH : LONGEST_THREAD_NAME;
    size_t length = 0;
    for (size_t dash = 0; dash < limit && dash + 1 < line.length; dash++) {
        if (line.start[dash] != '-' || !ascii_is_digit(line.start[dash + 1]))
            continue;
        struct text rest = line;
        struct text name = take_bytes(&rest, word_end(line, dash));
        if (place_kind_of(name) != PLACE_THREAD || (length && dash >= THREAD_NAME_WIDTH))
            continue;
        /* Among threads, a line may hold only a metric. */
        if (in_threads ||
            (starts_count(rest) && take_count(&rest).length && rest.length && *rest.start != '#'))
            length = name.length;
    }
    return length;
}

/* The number of CPUs after a core's name, which events with "percore" lack under -A. */
static void skip_cpu_count(struct text *line)
{
    struct text rest = *line;
    struct text word = take_word(&rest);
    struct text whole = *line;
    bool is_grouped = starts_count(whole) && take_count(&whole).length > word.length;
    if (starts_count(word) &&
        (!text_contains(*line, "percore") || (starts_count(rest) && !is_grouped)))
        *line = rest;
}

/* Gives whether it is a thread. */
static bool take_place(struct text *line, struct count_line *count, bool in_threads)
{
    struct text word = {line->start, word_end(*line, 0)};
    enum place_kind kind = starts_count(word) ? PLACE_NONE : place_kind_of(word);
    bool is_machine_part = kind == PLACE_CPU || kind == PLACE_OF_CPUS;
    /* Only a thread's name can go on after one space without a number. */
    size_t thread = is_machine_part && (word.length + 1 >= line->length ||
                                        is_blank(line->start[word.length + 1]))
                        ? 0
                        : thread_end(*line, in_threads);
    if (thread || is_machine_part)
        count->place = take_bytes(line, thread ? thread : word.length);
    if (!thread && kind == PLACE_OF_CPUS)
        skip_cpu_count(line);
    return thread;
}

/* A percentage in brackets at the end, such as "(83.33%)", or "( +- 0.72% )" for the prefix "+-".
 */
static bool take_percentage(struct text *line, const char *prefix, double *percent)
{
    struct text rest = *line;
    if (rest.length < 4 ||
        (rest.start[rest.length - 1] != ')' && rest.start[rest.length - 1] != ']'))
        return false;
    size_t open = --rest.length;
    while (open && rest.start[open] != '(' && rest.start[open] != '[')
        open--;
    struct text number = text_trim((struct text){rest.start + open + 1, rest.length - open - 1});
    if (!number.length || number.start[--number.length] != '%' ||
        (open && !is_blank(rest.start[open - 1])))
        return false;
    if (*prefix ? !text_take_prefix(&number, prefix) : *number.start == '+')
        return false;
    if (*number.start == 's')
        text_take_prefix(&number, "scaled from ");
    if (!numeral_plain(text_trim(number), percent))
        return false;
    line->length = open;
    trim_end(line);
    return true;
}

static bool is_known_unit(struct text word)
{
    return unit_size(word) > 0 || unit_is_of_a_level(word) || text_is(word, "Joules");
}

/* A unit stands one space after its count, and is padded much less than an event. */
static void take_unit(struct text *line, struct count_line *count, struct text numeral,
                      struct text whole)
{
    struct text rest = *line;
    struct text word = take_word(&rest);
    if (!rest.length || *rest.start == '#' || *rest.start == '(' || *rest.start == '[')
        return;
    bool follows_count = word.start == numeral.start + numeral.length + 1;
    bool precedes_event = rest.start - word.start <= WIDEST_UNIT;
    if (follows_count && precedes_event
            ? has_padding(whole) || is_known_unit(word)
            : (follows_count || precedes_event) && is_known_unit(word)) {
        count->unit = word;
        *line = rest;
    }
}

/* With any spaces between its terms, and the PMU in brackets after it. */
static struct text take_event(struct text *line, struct count_line *count)
{
    size_t end = word_end(*line, 0);
    const char *slash = memchr(line->start, '/', end);
    if (slash && slash == memrchr(line->start, '/', end) && strchr(",=/", line->start[end - 1]) &&
        (slash = memchr(line->start + end, '/', line->length - end)))
        end = word_end(*line, (size_t)(slash - line->start));
    size_t next =
        end + 1 < line->length && line->start[end + 1] == '[' ? word_end(*line, end + 1) : end;
    struct text event = take_bytes(line, line->start[next - 1] == ']' ? next : end);
    /* Before Linux 4.19 a clock's unit came after it. */
    if (line->length && *line->start == '(' && text_take_prefix(line, "(msec)")) {
        count->unit = text_of("msec");
        skip_blanks(line);
    }
    return event;
}

/* A cgroup's name may hold "# " too, but perf pads a metric or gives it decimals. */
static struct text take_cgroup(struct text *line)
{
    size_t end = 0;
    for (; end < line->length; end++) {
        struct text rest = {line->start + end, line->length - end};
        if (*rest.start != '#' || (end && !is_blank(rest.start[-1])) || take_word(&rest).length > 1)
            continue;
        bool is_padded =
            rest.start > line->start + end + 2 || (end > 1 && is_blank(line->start[end - 2]));
        struct text number = take_word(&rest);
        if (!end || is_padded || memchr(number.start, '.', number.length) ||
            memchr(number.start, ',', number.length))
            break;
    }
    struct text cgroup = take_bytes(line, end);
    trim_end(&cgroup);
    return cgroup;
}

enum line_kind {
    LINE_OTHER,
    LINE_COUNT,
    LINE_RATIOS, /* a row of numbers, with no event */
    LINE_SECONDS,
    LINE_METRIC /* of the count before it */
};

struct parsed_line {
    struct count_line count;
    bool is_of_thread;
    struct text numeral;
    struct text rest; /* what follows the numeral, or else the cgroup; of another line, its place */
};

static bool is_ratio(struct text word)
{
    double number = 0;
    text_take_prefix(&word, "-");
    text_take_suffix(&word, "%");
    return text_is(word, "nan") || text_is(word, "inf") || numeral_plain(word, &number);
}

static bool is_footer(struct text rest)
{
    return rest.length && (*rest.start == '+' || *rest.start == 's') &&
           (text_contains(rest, "seconds time elapsed") || text_is(rest, "seconds user") ||
            text_is(rest, "seconds sys"));
}

static enum line_kind parse_line(const struct text_reader *reader, struct text line,
                                 struct parsed_line *parsed)
{
    struct count_line *count = &parsed->count;
    *count = (struct count_line){.percent_running = 100};
    const struct text whole = line;
    skip_blanks(&line);
    trim_end(&line);
    take_percentage(&line, "", &count->percent_running);
    take_percentage(&line, "+-", &count->percent_error);
    struct text rest = line;
    parsed->numeral = take_word(&rest);
    parsed->rest = rest;
    if (starts_count(line) && is_footer(rest))
        return LINE_SECONDS;
    if (!(reader->in_block && reader->has_titles) && rest.length &&
        place_time(parsed->numeral, &count->time))
        line = rest;
    parsed->is_of_thread = line.length && take_place(&line, count, reader->in_threads);
    parsed->rest = line;
    if (!line.length || *line.start == '#')
        return LINE_METRIC;
    if (!starts_count(line))
        return LINE_OTHER;
    parsed->numeral = take_count(&line);
    if (!line.length || parsed->numeral.start[parsed->numeral.length - 1] == '%')
        return LINE_RATIOS;
    take_unit(&line, count, parsed->numeral, whole);
    count->event = take_event(&line, count);
    if (!ascii_is_letter(*count->event.start) || count->event.length == 3)
        if (is_ratio(count->event))
            return LINE_RATIOS;
    count->cgroup = take_cgroup(&line);
    parsed->rest = line;
    return LINE_COUNT;
}

static bool is_title(struct text line)
{
    skip_blanks(&line);
    return line.length && ascii_lower(*line.start) == 'p' && text_take_prefix(&line, TITLE);
}

static bool is_interval_header(struct text line)
{
    skip_blanks(&line);
    return text_equals(take_word(&line), "#") && text_is(take_word(&line), "time") &&
           (text_contains(line, "counts") || !line.length || has_padding(line));
}

bool is_perf_text(struct lines preview, bool titled)
{
    struct text line;
    while (lines_next(&preview, &line)) {
        struct parsed_line parsed;
        if (is_title(line) || (is_interval_header(line) && text_contains(line, "   time ")))
            return true;
        if (!titled && parse_line(&(struct text_reader){0}, line, &parsed) == LINE_COUNT &&
            !ascii_is_digit(*parsed.count.event.start) &&
            (!memchr(parsed.count.cgroup.start, ' ', parsed.count.cgroup.length) ||
             has_padding(line)) &&
            (count_line_take_absence(&parsed.count, parsed.numeral) ||
             numeral_read(parsed.numeral, MARK_GROUPS, &parsed.count.value) == NUMERAL_READ))
            return true;
    }
    return false;
}

/* Drops the ":" or " (5 runs):" that ends a title, and gives the number of runs. */
static uint64_t take_title_end(struct text *title)
{
    uint64_t runs = 1;
    *title = text_trim(*title);
    text_take_suffix(title, ":");
    struct text rest = *title;
    const char *open =
        text_take_suffix(&rest, " runs)") ? memrchr(rest.start, '(', rest.length) : NULL;
    if (open &&
        text_to_unsigned_in((struct text){open + 1, (size_t)(rest.start + rest.length - open - 1)},
                            10, &runs))
        *title = text_trim((struct text){title->start, (size_t)(open - title->start)});
    return runs;
}

/* A command can hold line ends. Its title ends in a quote and a colon, before an empty line. */
static size_t further_title_lines(struct lines ahead, struct text line)
{
    for (size_t count = 0; count < MOST_TITLE_LINES; count++) {
        struct text end = text_trim(line);
        bool ends =
            text_take_suffix(&end, ":") && take_title_end(&end) && text_take_suffix(&end, "'");
        if (!lines_next(&ahead, &line) || is_title(line))
            break;
        if (ends && !text_trim(line).length)
            return count;
    }
    return 0;
}

static int read_title(struct text_reader *reader, struct lines *lines, struct text line,
                      tally_error *error)
{
    struct collector *collector = reader->collector;
    if (!reader->has_titles && reader->in_block)
        return FAIL(
            error, EINVAL,
            "perf's title comes after a megabyte of other text; delete that, or use perf's -o");
    struct buffer title = {.arena = collector->arena};
    buffer_add_text(&title, line);
    for (size_t more =
             further_title_lines(lines_read_ahead(lines), (struct text){title.bytes, title.length});
         more && lines_next(lines, &line); more--) {
        buffer_add(&title, "\n");
        buffer_add_text(&title, line);
    }
    struct text subject = text_trim((struct text){title.bytes, title.length});
    text_take_prefix(&subject, TITLE);
    collector->repeats = take_title_end(&subject);
    if (text_take_prefix(&subject, "'"))
        text_take_suffix(&subject, "'");
    *reader =
        (struct text_reader){collector, .has_titles = true, .in_block = true, .lone = reader->lone};
    return collector_add_title(collector, subject, error);
}

static void read_elapsed(struct text_reader *reader, struct parsed_line *parsed, double seconds)
{
    struct collector *collector = reader->collector;
    double error = 0;
    if (text_equals(take_word(&parsed->rest), "+-"))
        numeral_plain(take_word(&parsed->rest), &error);
    if (error <= 0)
        error = seconds * parsed->count.percent_error / 100;
    collector_set_seconds(collector, &(struct count_line){0}, seconds);
    if (collector->repeats > 1 && collector_in_first_run(collector))
        collector->result->elapsed = statistics_from(
            collector->repeats, seconds, error * square_root((double)collector->repeats),
            reader->table.count ? reader->table.minimum : NAN,
            reader->table.count ? reader->table.maximum : NAN);
}

static int read_footer(struct text_reader *reader, struct parsed_line *parsed, tally_error *error)
{
    struct result *result = reader->collector->result;
    bool was_in_block = reader->in_block;
    double seconds = 0;
    if (!numeral_plain(parsed->numeral, &seconds))
        return 0;
    if (text_contains(parsed->rest, "seconds time elapsed")) {
        if (reader->has_titles && !was_in_block)
            return FAIL(
                error, EINVAL,
                "the run that ends here has no title, so its start is cut off; delete its lines");
        reader->in_block = reader->in_table = reader->in_threads = false;
        if (!collector_in_intervals(reader->collector))
            read_elapsed(reader, parsed, seconds);
    } else if (result->subject || !reader->has_titles) {
        if (text_is(parsed->rest, "seconds user") && collector_in_first_run(reader->collector))
            result->user_seconds = seconds;
        if (text_is(parsed->rest, "seconds sys") && collector_in_first_run(reader->collector))
            result->system_seconds = seconds;
    }
    return 0;
}

static int read_count(struct text_reader *reader, struct parsed_line *parsed, tally_error *error)
{
    struct count_line *count = &parsed->count;
    enum lone_mark lone = count_line_may_have_fraction(count) ? reader->lone : MARK_GROUPS;
    if (!count_line_take_absence(count, parsed->numeral) &&
        numeral_require(parsed->numeral, lone, &count->value, error))
        return -1;
    if (reader->lone == MARK_GROUPS && count->unit.length &&
        numeral_evidence(parsed->numeral) != MARK_UNKNOWN)
        reader->lone = numeral_evidence(parsed->numeral);
    /* Without titles, only the elapsed time ends a run. */
    if (!reader->has_titles && !reader->in_block && !count->time && reader->collector->rows.count &&
        !collector_in_intervals(reader->collector))
        collector_next_run(reader->collector);
    reader->in_block = !count->time;
    reader->in_threads = parsed->is_of_thread;
    reader->awaits_coverage = parsed->rest.length && count->percent_running == 100;
    return collector_add(reader->collector, count, error);
}

/* The command's output may lack its line end, and so share a line with an interval's count. */
static struct text skip_to_time(struct text line)
{
    int64_t time = 0;
    for (struct text rest = line; take_word(&rest), rest.length;)
        if (place_time((struct text){rest.start, word_end(rest, 0)}, &time))
            return rest;
    return (struct text){line.start, 0};
}

/* Whether columns of text hold a number before any metric. */
static bool holds_count(struct text line)
{
    bool is_padded = has_padding(line);
    while (line.length && *line.start != '#' && !starts_count(line))
        take_word(&line);
    return is_padded && starts_count(line);
}

static void read_remark(struct text_reader *reader, struct text line)
{
    line = text_trim(line);
    reader->in_table |= text_starts_with(line, text_of("# Table of individual measurements"));
    if (text_starts_with(line, text_of(PERF_RUN_START))) {
        collector_next_run(reader->collector);
        reader->in_block = reader->in_threads = false;
    } else if (is_interval_header(line)) {
        reader->in_block = false;
        if (!collector_in_intervals(reader->collector))
            collector_next_run(reader->collector);
    }
}

static int read_line(struct text_reader *reader, struct lines *lines, struct text line,
                     tally_error *error)
{
    struct parsed_line parsed;
    enum line_kind kind = parse_line(reader, line, &parsed);
    const struct count_line *count = &parsed.count;
    if (!count->time && !reader->in_block && skip_to_time(text_trim(line)).length)
        kind = parse_line(reader, skip_to_time(text_trim(line)), &parsed);
    if (kind == LINE_METRIC && reader->awaits_coverage && parsed.rest.length) {
        reader->collector->last.percent_running = count->percent_running;
        if (count->percent_error > 0)
            reader->collector->last.percent_error = count->percent_error;
    }
    reader->awaits_coverage &= kind == LINE_METRIC && count->percent_running == 100;
    if (!count->time && kind != LINE_COUNT && is_title(line))
        return read_title(reader, lines, line, error);
    if (kind == LINE_METRIC)
        read_remark(reader, line);
    if (kind == LINE_SECONDS)
        return read_footer(reader, &parsed, error);
    double seconds = 0;
    if (reader->in_table && kind != LINE_METRIC && numeral_plain(parsed.numeral, &seconds))
        statistics_add(&reader->table, seconds);
    /* Outside a block, the measured command's own output can look like a count. */
    if (reader->in_table || (reader->has_titles && !reader->in_block && !count->time))
        return 0;
    if (kind == LINE_COUNT)
        return read_count(reader, &parsed, error);
    if (kind == LINE_METRIC || !(reader->in_block || count->time))
        return 0;
    if (kind == LINE_RATIOS)
        return FAIL(error, EINVAL, PERF_RATIOS);
    return holds_count(parsed.rest) ? FAIL(error, EINVAL,
                                           "the line has a number, but not where perf puts a "
                                           "count; put # before any remark")
                                    : 0;
}

int perf_text_read(struct collector *collector, struct lines *lines, tally_error *error)
{
    struct text_reader reader = {collector, .has_titles = is_perf_text(lines_preview(lines), true),
                                 .lone = MARK_GROUPS};
    struct text line;
    while (lines_next(lines, &line))
        if (read_line(&reader, lines, line, error))
            return lines_blame(lines, error);
    return 0;
}
