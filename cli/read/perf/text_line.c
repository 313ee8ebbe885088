#include "read/perf/text_line.h"

#include "read/numeral.h"
#include "read/place.h"

enum {
    THREAD_NAME_WIDTH = 16,   /* to which perf pads it */
    LONGEST_THREAD_NAME = 64, /* of a kernel's worker */
    WIDEST_UNIT = 12          /* with its padding; an event's is at least 25 */
};

static void trim_end(struct text *line)
{
    while (line->length >= 4 && memcmp(line->start + line->length - 4, "    ", 4) == 0)
        line->length -= 4;
    while (line->length && is_blank(line->start[line->length - 1]))
        line->length--;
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

static bool is_ratio(struct text word)
{
    double number = 0;
    if (ascii_is_letter(*word.start) && word.length != strlen("nan"))
        return false;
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

enum line_kind perf_parse_line(struct text line, bool may_have_time, bool in_threads,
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
    if (may_have_time && rest.length && place_time(parsed->numeral, &count->time))
        line = rest;
    parsed->is_of_thread = line.length && take_place(&line, count, in_threads);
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
    if (is_ratio(count->event))
        return LINE_RATIOS;
    count->cgroup = take_cgroup(&line);
    parsed->rest = line;
    return LINE_COUNT;
}
