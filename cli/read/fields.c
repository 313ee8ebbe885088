#include "read/fields.h"

#include "base/map.h"

enum {
    MOST_CELLS = 1 << 16,
    LONGEST_ROW = 1 << 24
};

static const char *find_separator(const struct fields *fields, const char *at, const char *end)
{
    struct text separator = fields->separator;
    /* Cells are too short for memchr to pay. */
    for (; at + separator.length <= end; at++)
        if (*at == *separator.start &&
            (separator.length == 1 || memcmp(at, separator.start, separator.length) == 0))
            return at;
    return end;
}

/* Gives what follows the closing quote, or NULL if there is none. */
static const char *take_quoted(struct buffer *unquoted, const char *at, const char *end,
                               struct text *cell)
{
    char *copy = unquoted->bytes + unquoted->length;
    *cell = (struct text){copy, 0};
    for (at++; at < end; at++) {
        if (*at == '"' && (++at == end || *at != '"')) {
            unquoted->length += cell->length;
            return at;
        }
        copy[cell->length++] = *at;
    }
    return NULL;
}

bool fields_split(struct fields *fields, struct text line)
{
    /* Room for the whole line, so that no cell moves. */
    fields->unquoted.length = 0;
    buffer_extend(&fields->unquoted, line.length + 1);
    fields->unquoted.length = fields->cells.count = 0;
    const char *end = line.start + line.length;
    for (const char *at = line.start;; at += fields->separator.length) {
        while (at < end && *at == ' ' && *fields->separator.start != ' ')
            at++;
        struct text cell = {at, 0};
        const char *after =
            at < end && *at == '"' ? take_quoted(&fields->unquoted, at, end, &cell) : at;
        if (!after && !fields->in_one_line)
            return false;
        const char *next = fields->cells.count < MOST_CELLS
                               ? find_separator(fields, after ? after : at, end)
                               : end;
        /* A quote is an ordinary letter unless it encloses the whole cell. */
        bool quoted =
            after && after > at && !text_trim((struct text){after, (size_t)(next - after)}).length;
        if (!quoted && after && after > at)
            next = find_separator(fields, at, end);
        cell.start = quoted ? cell.start : at;
        at = next;
        if (!quoted) {
            cell.length = (size_t)(at - cell.start);
            while (cell.length && ascii_is_space(cell.start[cell.length - 1]))
                cell.length--;
        }
        if (fields->cells.count == fields->cells.capacity)
            VECTOR_RESERVE(fields->unquoted.arena, &fields->cells, 1);
        fields->cells.items[fields->cells.count++] = cell;
        if (at == end)
            return true;
    }
}

static bool has_odd_quotes(struct text line)
{
    size_t quotes = 0;
    for (size_t i = 0; i < line.length; i++)
        quotes += line.start[i] == '"';
    return quotes % 2;
}

static bool split_over_lines(struct fields *fields, struct lines *lines, struct text line)
{
    size_t first = lines->number;
    struct buffer *row = &fields->joined_lines;
    *row = (struct buffer){
        .arena = fields->unquoted.arena, .bytes = row->bytes, .capacity = row->capacity};
    buffer_add_text(row, line);
    while (row->length < LONGEST_ROW && lines_next(lines, &line)) {
        buffer_add(row, "\n");
        buffer_add_text(row, line);
        if (!has_odd_quotes(line))
            continue;
        if (fields_split(fields, (struct text){row->bytes, row->length}))
            return true;
        break;
    }
    lines->number = first;
    lines->failure = lines->failure ? lines->failure : LINES_OPEN_QUOTE;
    return false;
}

bool fields_next(struct fields *fields, struct lines *lines)
{
    struct text line;
    while (lines_next(lines, &line)) {
        if (!fields_split(fields, line) && !split_over_lines(fields, lines, line))
            return false;
        while (fields->cells.count && !VECTOR_LAST(&fields->cells)->length)
            fields->cells.count--;
        if (fields->cells.count)
            return true;
    }
    return false;
}

struct text fields_joined(const struct fields *fields, size_t first, size_t count)
{
    const struct buffer *unquoted = &fields->unquoted;
    if (first + count > fields->cells.count)
        return fields_at(fields, first);
    const struct text *cells = fields->cells.items + first;
    for (size_t i = 0; i < count; i++)
        if ((uintptr_t)cells[i].start - (uintptr_t)unquoted->bytes < unquoted->capacity)
            return *cells;
    return (struct text){cells->start,
                         (size_t)(cells[count - 1].start - cells->start) + cells[count - 1].length};
}

void fields_join(struct fields *fields, size_t first, size_t count)
{
    struct text joined = fields_span(fields, first, count);
    if (joined.length == fields_at(fields, first).length)
        return;
    struct text *cells = fields->cells.items + first;
    *cells = joined;
    fields->cells.count -= count - 1;
    memmove(cells + 1, cells + count, (fields->cells.count - first - 1) * sizeof *cells);
}

size_t fields_event_width(const struct fields *fields, size_t first)
{
    size_t slashes = 0;
    for (size_t last = first; last < fields->cells.count; last++) {
        struct text cell = fields->cells.items[last];
        for (size_t i = 0; i < cell.length; i++)
            slashes += cell.start[i] == '/';
        if (slashes % 2 == 0)
            return last - first + 1;
    }
    return 1;
}
