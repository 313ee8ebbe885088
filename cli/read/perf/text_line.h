/*
 * A line of perf stat's output for people:
 * [time] [place [CPUs]] count [unit] event [cgroup] [# metric] [( +- error% )] [(coverage%)]
 */
#ifndef READ_PERF_TEXT_LINE_H
#define READ_PERF_TEXT_LINE_H

#include "read/collect/collector.h"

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

/* `in_threads` says that the last count was a thread's. The count's value is left to be read. */
enum line_kind perf_parse_line(struct text line, bool may_have_time, bool in_threads,
                               struct parsed_line *parsed);

static inline bool is_blank(char letter)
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

static inline struct text take_bytes(struct text *line, size_t length)
{
    struct text taken = {line->start, length};
    *line = (struct text){line->start + length, line->length - length};
    skip_blanks(line);
    return taken;
}

static inline size_t word_end(struct text line, size_t from)
{
    while (from < line.length && (line.start[from] > ' ' || !is_blank(line.start[from])))
        from++;
    return from;
}

static inline struct text take_word(struct text *line)
{
    return take_bytes(line, word_end(*line, 0));
}

static inline bool starts_count(struct text line)
{
    return line.length && (ascii_is_digit(*line.start) || text_starts_with(line, text_of("<not ")));
}

static inline bool has_padding(struct text line)
{
    return memmem(line.start, line.length, "  ", 2);
}

#endif
