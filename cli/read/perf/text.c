/* perf stat's output for people: titles, blocks of counts or intervals, and footers. */
#include "read/numeral.h"
#include "read/perf/text_line.h"
#include "read/place.h"
#include "read/readers.h"

#include <math.h>

#define TITLE "Performance counter stats for"

enum {
    MOST_TITLE_LINES = 10000
};

struct text_reader {
    struct collector *collector;
    bool has_titles, in_block, in_table, in_threads;
    bool awaits_coverage; /* which comes after the last of a count's metrics */
    enum lone_mark lone;
    struct statistics table; /* the runs' times, with --table */
};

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
        if (!titled && perf_parse_line(line, true, false, &parsed) == LINE_COUNT &&
            !ascii_is_digit(*parsed.count.event.start) &&
            (!memchr(parsed.count.cgroup.start, ' ', parsed.count.cgroup.length) ||
             has_padding(line)) &&
            !count_line_read_value(&parsed.count, parsed.numeral, MARK_GROUPS, NULL))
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
    collector_time_spent(collector, &(struct count_line){0})->seconds = seconds;
    if (collector->repeats > 1 && !collector->run)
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
    } else if ((result->subject || !reader->has_titles) && !reader->collector->run) {
        if (text_is(parsed->rest, "seconds user"))
            result->user_seconds = seconds;
        if (text_is(parsed->rest, "seconds sys"))
            result->system_seconds = seconds;
    }
    return 0;
}

static int read_count(struct text_reader *reader, struct parsed_line *parsed, tally_error *error)
{
    struct count_line *count = &parsed->count;
    if (count_line_read_value(count, parsed->numeral, reader->lone, error))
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
    enum line_kind kind = perf_parse_line(line, !(reader->in_block && reader->has_titles),
                                          reader->in_threads, &parsed);
    const struct count_line *count = &parsed.count;
    if (!count->time && !reader->in_block && skip_to_time(text_trim(line)).length)
        kind = perf_parse_line(skip_to_time(text_trim(line)), true, reader->in_threads, &parsed);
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
