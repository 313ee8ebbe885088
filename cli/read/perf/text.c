/* perf stat's output for people. */
#include "read/numeral.h"
#include "read/place.h"
#include "read/readers.h"

#define TITLE "Performance counter stats for"

enum {
    MOST_WORDS = 3 /* the unit, the event and the cgroup */
};

struct text_reader {
    struct collector *collector;
    bool in_block, has_titles;
    enum lone_mark lone;
    /* A count waits for the next line, which may hold its coverage. */
    bool waiting;
    struct count_line reading;
    struct buffer waiting_line;
};

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

static void skip_blanks(struct text *line)
{
    const char *at = line->start;
    const char *end = at + line->length;
    /* Most of perf's text is padding. */
    while (end - at >= 4 && memcmp(at, "    ", 4) == 0)
        at += 4;
    while (at < end && is_blank(*at))
        at++;
    *line = (struct text){at, (size_t)(end - at)};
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
    while (from < line.length && !is_blank(line.start[from]))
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
    return line.length && (ascii_is_digit(*line.start) || *line.start == '<');
}

/* A thread's name may hold spaces, and ends in "-123". */
static size_t thread_end(struct text line)
{
    for (size_t end = word_end(line, 0); end < line.length; end = word_end(line, end + 1)) {
        if (place_kind_of((struct text){line.start, end}) == PLACE_THREAD)
            return end;
        if (end + 1 < line.length && is_blank(line.start[end + 1]))
            break;
    }
    return 0;
}

static void take_place(struct text *line, struct count_line *reading)
{
    struct text word = {line->start, word_end(*line, 0)};
    if (starts_count(word) && !memchr(word.start, '-', word.length))
        return;
    enum place_kind kind = place_kind_of(word);
    reading->place = take_bytes(line, kind == PLACE_NONE ? thread_end(*line) : word.length);
    if (kind == PLACE_OF_CPUS)
        take_word(line);
}

/* "(83.33%)" or "[83.33%]" at the end, but not "( +- 0.72% )". */
static void take_coverage(struct text *line, double *percent)
{
    struct text rest = *line;
    while (rest.length && is_blank(rest.start[rest.length - 1]))
        rest.length--;
    line->length = rest.length;
    if (rest.length < 4 || rest.start[rest.length - 2] != '%')
        return;
    size_t open = rest.length - 2;
    while (open && rest.start[open] != '(' && rest.start[open] != '[')
        open--;
    struct text number = text_trim((struct text){rest.start + open + 1, rest.length - open - 3});
    text_take_prefix(&number, "scaled from ");
    if (numeral_plain(number, percent))
        line->length = open;
}

static bool is_unit(struct text word)
{
    static const char *const units[] = {"msec", "ns",    "us",  "ms",  "sec", "Joules", "Watts",
                                        "MiB",  "Bytes", "KiB", "GiB", "MB",  "kB",     "'C",
                                        "rpm",  "V",     "A",   "W",   "J",   "M"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_is(word, units[i]))
            return true;
    return false;
}

enum line_kind {
    LINE_OTHER,
    LINE_COUNT,
    LINE_UNCLEAR, /* a count, but with too many words after it */
    LINE_SECONDS,
    LINE_REMARK /* more metrics of the count before it */
};

/* What follows the count: [unit] event [(unit)] [[pmu]] [cgroup]. */
static enum line_kind take_names(struct text line, struct count_line *reading)
{
    struct text words[MOST_WORDS];
    size_t count = 0;
    while (line.length && *line.start != '#') {
        struct text word = take_word(&line);
        char last = word.start[word.length - 1];
        if (*word.start == '(' && (last != ')' || word.length < 3 || word.start[1] == '+'))
            break;
        if (*word.start == '(')
            reading->unit = (struct text){word.start + 1, word.length - 2};
        else if (*word.start == '[' && last == ']' && count)
            words[count - 1].length = (size_t)(word.start - words[count - 1].start) + word.length;
        else if (count < MOST_WORDS)
            words[count++] = word;
        else
            return LINE_UNCLEAR;
    }
    /* --metric-only prints rows of numbers. */
    double number = 0;
    if (!count || (ascii_is_digit(*words[0].start) && numeral_plain(words[0], &number)))
        return LINE_OTHER;
    size_t first = count == MOST_WORDS || (count == 2 && is_unit(words[0]));
    if (first)
        reading->unit = words[0];
    if (first + 1 < count)
        reading->cgroup = words[first + 1];
    reading->event = words[first];
    return LINE_COUNT;
}

/* Leaves the count, or a footer's words, in `numeral`. */
static enum line_kind parse_line(struct text line, struct count_line *reading, struct text *numeral)
{
    *reading = (struct count_line){.percent_running = 100};
    skip_blanks(&line);
    struct text rest = line;
    if (line.length && place_time(take_word(&rest), &reading->time) && rest.length) {
        if (*rest.start == 's' && text_take_prefix(&rest, "seconds "))
            return *numeral = line, LINE_SECONDS;
        line = rest;
    }
    take_coverage(&line, &reading->percent_running);
    if (line.length)
        take_place(&line, reading);
    if (!line.length || *line.start == '#')
        return LINE_REMARK;
    if (!starts_count(line))
        return LINE_OTHER;
    struct text whole = line;
    *numeral = take_count(&line);
    if (line.length && (*line.start == '+' || *line.start == 's') &&
        text_contains(line, "seconds "))
        return *numeral = whole, LINE_SECONDS;
    return take_names(line, reading);
}

static bool is_title(struct text line)
{
    skip_blanks(&line);
    return line.length && ascii_lower(*line.start) == 'p' && text_take_prefix(&line, TITLE);
}

static bool is_interval_header(struct text line)
{
    skip_blanks(&line);
    if (!text_equals(take_word(&line), "#"))
        return false;
    return text_is(take_word(&line), "time") && text_contains(line, "counts");
}

bool is_perf_text(struct lines preview, bool titled)
{
    struct text line;
    while (lines_next(&preview, &line)) {
        struct count_line reading;
        struct text numeral;
        if (is_title(line) || is_interval_header(line))
            return true;
        if (!titled && parse_line(line, &reading, &numeral) == LINE_COUNT &&
            !ascii_is_digit(*reading.event.start) &&
            (count_line_take_absence(&reading, numeral) ||
             numeral_read(numeral, MARK_GROUPS, &reading.value) == NUMERAL_READ))
            return true;
    }
    return false;
}

static int release(struct text_reader *reader, tally_error *error)
{
    bool was_waiting = reader->waiting;
    reader->waiting = false;
    return was_waiting ? collector_add(reader->collector, &reader->reading, error) : 0;
}

static void keep_text(struct buffer *kept, struct text *text)
{
    if (text->length)
        text->start = memcpy(buffer_extend(kept, text->length), text->start, text->length);
}

static int hold(struct text_reader *reader, struct count_line *reading, struct text line,
                struct text numeral, tally_error *error)
{
    enum lone_mark lone = count_line_may_have_fraction(reading) ? reader->lone : MARK_GROUPS;
    if (!count_line_take_absence(reading, numeral) &&
        numeral_require(numeral, lone, &reading->value, error))
        return -1;
    if (reader->lone == MARK_GROUPS && numeral_evidence(numeral) != MARK_UNKNOWN)
        reader->lone = numeral_evidence(numeral);
    struct buffer *kept = &reader->waiting_line;
    kept->length = 0;
    buffer_extend(kept, line.length);
    kept->length = 0;
    keep_text(kept, &reading->event);
    keep_text(kept, &reading->unit);
    keep_text(kept, &reading->place);
    keep_text(kept, &reading->cgroup);
    reader->reading = *reading;
    reader->waiting = true;
    return 0;
}

static void read_title(struct text_reader *reader, struct text line)
{
    struct result *result = reader->collector->result;
    reader->in_block = true;
    /* After intervals, the title starts their summary. */
    if (reader->collector->time)
        return;
    collector_next_run(reader->collector);
    if (result->subject)
        return;
    line = text_trim(line);
    text_take_prefix(&line, TITLE);
    text_take_suffix(&line, ":");
    struct text runs = line;
    const char *open =
        text_take_suffix(&runs, " runs)") ? memrchr(runs.start, '(', runs.length) : NULL;
    if (open) {
        line.length = (size_t)(open - line.start);
        result_note(result, "These are the means of %.*s runs.",
                    (int)(runs.length - line.length - 1), open + 1);
    }
    line = text_trim(line);
    if (text_take_prefix(&line, "'"))
        text_take_suffix(&line, "'");
    result->subject = arena_copy(result->arena, line.start, line.length);
}

static void read_footer(struct text_reader *reader, struct text line)
{
    struct collector *collector = reader->collector;
    double seconds = 0;
    reader->in_block = false;
    if (!numeral_plain(take_word(&line), &seconds) || collector->time)
        return;
    if (text_contains(line, "elapsed"))
        collector_set_seconds(collector, seconds);
    else if (text_contains(line, "user") && !collector->run)
        collector->result->user_seconds = seconds;
    else if (text_contains(line, "sys") && !collector->run)
        collector->result->system_seconds = seconds;
}

static int read_line(struct text_reader *reader, struct text line, tally_error *error)
{
    struct count_line reading;
    struct text numeral;
    enum line_kind kind = parse_line(line, &reading, &numeral);
    if (kind == LINE_REMARK) {
        if (reader->waiting && reading.percent_running < 100)
            reader->reading.percent_running = reading.percent_running;
        return 0;
    }
    if (release(reader, error))
        return -1;
    if (!(kind == LINE_COUNT && starts_count(text_trim(line))) && is_title(line)) {
        read_title(reader, line);
        return 0;
    }
    if (kind == LINE_SECONDS)
        read_footer(reader, numeral);
    if (kind == LINE_UNCLEAR && (reading.time || (reader->has_titles && reader->in_block)))
        return FAIL(error, EINVAL,
                    "it is unclear which word names the event; put # before any remark");
    /* Outside a block, the measured command's own output can look like a count. */
    if (kind != LINE_COUNT || (reader->has_titles && !reader->in_block && !reading.time))
        return 0;
    if (!reader->has_titles && !reader->in_block && !reading.time)
        collector_next_run(reader->collector);
    reader->in_block |= !reading.time;
    return hold(reader, &reading, line, numeral, error);
}

int perf_text_read(struct collector *collector, struct lines *lines, tally_error *error)
{
    struct text_reader reader = {.collector = collector,
                                 .has_titles = is_perf_text(lines_preview(lines), true),
                                 .lone = MARK_GROUPS,
                                 .waiting_line.arena = collector->arena};
    struct text line;
    while (lines_next(lines, &line))
        if (read_line(&reader, line, error))
            return lines_blame(lines, error);
    return release(&reader, error) ? lines_blame(lines, error) : 0;
}
